import { claimAnswer, OUT_OF_ANSWERS } from "./allowance.ts";
import { TITLES } from "./inbox.ts";
import { ANSWER_MINUTES, answerRequest, type ModelInput } from "./model-input.ts";
import { handOver, type MessageContext, noteClaudesAlarm, raiseAlarm } from "./people.ts";
import { checkReply } from "./reply-checks.ts";
import { withFooter } from "./texts.ts";

export function sendAnswer(context: MessageContext, text: string, review = false): Promise<void> {
  return context.step.reply("reply", {
    text: withFooter(text, context),
    savedMinutes: ANSWER_MINUTES,
    review,
  });
}

/** Claude's reply goes out only if it says that it has answered, and the reply passes every check. */
export async function answerWithClaude(
  context: MessageContext,
  shown: ModelInput,
  review: boolean,
): Promise<void> {
  const { step } = context;
  const answer = await step.claude("answer", answerRequest(shown));
  if (!answer.ok) {
    await step.note("verdict", { why: `Claude gave no answer (${answer.reason}). ${answer.message}` });
    return handOver(context, { title: TITLES.unanswered });
  }

  const { status, reply } = answer.value;
  if (status === "danger") {
    await noteClaudesAlarm(context);
    return raiseAlarm(context);
  }
  if (status === "no_reply_needed") return step.note("verdict", { why: "The message needs no reply." });

  const draft = reply.trim() || undefined;
  const findings = draft || status === "answered" ? checkReply(reply, shown, context.office) : [];
  if (status === "answered" && findings.length === 0) return sendIfAllowed(context, reply, review);

  const title = status === "answered" ? TITLES.failedChecks : TITLES.needsPerson;
  const brief = findings.map(({ message }) => message);
  await step.note("verdict", { why: `${title.en} goes to a person.`, findings });
  return handOver(context, { title, brief, draft });
}

/** The claim comes last, so that only an answer that goes out uses one up, on the day that it does. */
async function sendIfAllowed(context: MessageContext, reply: string, review: boolean): Promise<void> {
  const { step, subject, timeZone } = context;
  if (
    subject !== null &&
    !(await step.run("allowance", (context) => claimAnswer(context, subject, timeZone)))
  ) {
    await step.note("verdict", { why: `${OUT_OF_ANSWERS}, so Claude's answer becomes a draft.` });
    return handOver(context, { title: TITLES.outOfAnswers, draft: reply.trim() });
  }
  const why = `Claude's answer passed the checks${review ? ", and is flagged because the intent was unsure" : ""}.`;
  await step.note("verdict", { why });
  return sendAnswer(context, reply, review);
}
