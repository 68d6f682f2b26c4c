export const STATEMENT = {
  month: "2026-09",
  amountDue: "111.91",
  givenKwh: 188,
  receivedKwh: 96,
  gridKwh: 143,
};
export const BILL_QUESTION = "De ce am de plată 112 lei pe septembrie, când am produs 410 kWh?";

export const messageEvent = (id, text = BILL_QUESTION, rest = {}) => ({
  id,
  type: "message",
  subject: `member-${id}`,
  data: { text, member: { role: "prosumer", statement: STATEMENT } },
  ...rest,
});

const CALM = { escalation: 0.06, danger: 0.01, urgency: 1.2 };

/** Jev's answers for each route of the message flow. */
export const TRIAGE = {
  template: { ...CALM, intent: { choice: "statement_explanation", confidence: 0.93 }, from_statement: 0.91 },
  model: { ...CALM, intent: { choice: "other", confidence: 0.7 }, from_statement: 0.2 },
  person: {
    ...CALM,
    intent: { choice: "correction", confidence: 0.9 },
    from_statement: 0.1,
    escalation: 0.9,
  },
};

const ANSWER = { status: "answered", reply: "Răspuns simulat." };

/** A simulator script that sends every message down one route. `claude` may change how Claude answers. */
export const routeTo =
  (route, claude = () => ({})) =>
  async (call) => {
    if (call.provider === "jev") return { answers: TRIAGE[route], usage: { inputTokens: 410 } };
    const own = await claude(call);
    if (own?.fault || own?.refuse !== undefined || !["call", "batch_item"].includes(call.kind))
      return own?.fault || own?.refuse !== undefined ? own : undefined;
    return { ...(route === "model" && { json: ANSWER }), ...own };
  };
