import { dayOf, type RunContext } from "@worthit/flow";
import { digestOf } from "../records.ts";

// A subject's messages can run side by side, and the history shows none of their replies until they are sent.
// So each answer is claimed first. The records hold only digests.

export const ANSWERS_PER_DAY = 3;

export const OUT_OF_ANSWERS = `The member has had ${ANSWERS_PER_DAY} automatic answers today`;

function answerKey(subject: string, now: Date, zone: string, nth: number): string {
  return `answer:${digestOf(subject, dayOf(now, zone), nth)}`;
}

export async function hasNoAnswersLeft(
  { records, now }: RunContext,
  subject: string,
  timeZone: string,
): Promise<boolean> {
  return (await records.get(answerKey(subject, now, timeZone, ANSWERS_PER_DAY))) !== undefined;
}

/** Takes one of the subject's answers for the day on which it is sent. False if none is left. */
export async function claimAnswer(
  { records, now }: RunContext,
  subject: string,
  timeZone: string,
): Promise<boolean> {
  for (let nth = 1; nth <= ANSWERS_PER_DAY; nth++) {
    if ((await records.claim(answerKey(subject, now, timeZone, nth), true)).won) return true;
  }
  return false;
}

/** A template filled from another statement is another text, and may be sent. */
export async function claimTemplate(
  context: RunContext,
  subject: string,
  timeZone: string,
  text: string,
): Promise<"granted" | "repeated" | "spent"> {
  if (!(await context.records.claim(`template:${digestOf(subject, text)}`, true)).won) return "repeated";
  return (await claimAnswer(context, subject, timeZone)) ? "granted" : "spent";
}

const ACKNOWLEDGEMENTS_IN_A_FLOOD = 5;

/** "begins" is given to exactly one of a subject's messages in a day, which raises the alert. */
export type Flood = "begins" | "goes_on";

/** For a subject who has written several times today. Returns nothing while their messages are still acknowledged. */
export async function floodOf(
  { records, now }: RunContext,
  subject: string,
  timeZone: string,
): Promise<Flood | undefined> {
  const keyOf = (nth: number): string => `notice:${digestOf(subject, dayOf(now, timeZone), nth)}`;
  const begun = await records.get(keyOf(0));
  for (let nth = 1; !begun && nth <= ACKNOWLEDGEMENTS_IN_A_FLOOD; nth++) {
    if ((await records.claim(keyOf(nth), true)).won) return undefined;
  }
  return (await records.claim(keyOf(0), true)).won ? "begins" : "goes_on";
}
