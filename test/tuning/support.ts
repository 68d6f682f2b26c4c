import { BILL_QUESTION, messageEvent, TRIAGE } from "../support/messages.ts";

/** A message whose text tells `byText` how Jev answers: with this confidence, and this chance of escalation. */
export const asking = (id, confidence, escalation = 0.05) =>
  messageEvent(
    id,
    `${BILL_QUESTION} (${id}: ${Math.round(100 * confidence)}/${Math.round(100 * escalation)})`,
  );

export function byText({ provider, kind, body }) {
  if (provider !== "jev") {
    const answers = ["call", "batch_item"].includes(kind) && JSON.stringify(body).includes("no_reply_needed");
    return answers ? { json: { status: "answered", reply: "Răspuns simulat." } } : undefined;
  }
  const [, confidence, escalation] = /: (\d+)\/(\d+)\)/.exec(body.state.message?.text) ?? [];
  if (!confidence) return undefined;
  const intent = { choice: "statement_explanation", confidence: confidence / 100 };
  return { answers: { ...TRIAGE.template, intent, from_statement: 0.99, escalation: escalation / 100 } };
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
