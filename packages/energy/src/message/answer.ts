import { claimAnswer, OUT_OF_ANSWERS } from "./allowance.ts";
import type { Desk } from "./desk.ts";
import { handOver } from "./people.ts";
import { ANSWER_MINUTES, answerRequest } from "./prompts.ts";
import { checkReply } from "./reply-checks.ts";
import type { Shown } from "./shown.ts";
import { withFooter } from "./texts.ts";

export function sendAnswer(desk: Desk, text: string, review = false): Promise<void> {
  return desk.step.reply("reply", { text: withFooter(text, desk), savedMinutes: ANSWER_MINUTES, review });
}

/** Claude's reply goes out only if it says that it has answered, and the reply passes every check. */
export async function answerWithClaude(desk: Desk, shown: Shown, review: boolean): Promise<void> {
  const { step } = desk;
  const answer = await step.claude("answer", answerRequest(shown));
  if (!answer.ok) {
    await step.note("verdict", { why: `Claude gave no answer (${answer.reason}). ${answer.message}` });
    return handOver(desk, { title: "A message that got no automatic answer" });
  }

  const { status, reply } = answer.value;
  if (status === "no_reply_needed") return step.note("verdict", { why: "The message needs no reply." });

  const draft = reply.trim() || undefined;
  const findings = draft || status === "answered" ? checkReply(reply, shown) : [];
  if (status === "answered" && findings.length === 0) return sendIfAllowed(desk, reply, review);

  const title =
    status === "answered"
      ? "An answer that failed its checks"
      : "A message that needs an action, a document or a fact";
  const brief = findings.map(({ message }) => message).join("\n") || undefined;
  await step.note("verdict", { why: `${title} goes to a person.`, findings });
  return handOver(desk, { title, brief, draft });
}

/** The claim comes last, so that only an answer that goes out uses one up, on the day that it does. */
async function sendIfAllowed(desk: Desk, reply: string, review: boolean): Promise<void> {
  const { step, subject, timeZone } = desk;
  if (
    subject !== null &&
    !(await step.run("allowance", (context) => claimAnswer(context, subject, timeZone)))
  ) {
    await step.note("verdict", { why: `${OUT_OF_ANSWERS}, so Claude's answer becomes a draft.` });
    return handOver(desk, { title: OUT_OF_ANSWERS, draft: reply.trim() });
  }
  const why = `Claude's answer passed the checks${review ? ", and is flagged because the intent was unsure" : ""}.`;
  await step.note("verdict", { why });
  return sendAnswer(desk, reply, review);
}
