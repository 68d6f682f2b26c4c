import type { EarlierCase, RunContext } from "@worthit/engine";
import { DateTime } from "luxon";
import { hasNoAnswersLeft, OUT_OF_ANSWERS } from "./allowance.ts";
import { Message } from "./data.ts";
import { mask } from "./mask.ts";
import { MAX_SHOWN_CHARS, type Turn } from "./shown.ts";
import { withoutFooter } from "./texts.ts";

const EARLIER_MESSAGES = 5;
const MAX_TURN_CHARS = 1_000;

const Asked = Message.pick({ text: true });

export interface Conversation {
  thread: Turn[];
  /** Why a person takes the message, whatever it asks. */
  takeover?: string;
}

export async function readConversation(
  context: RunContext,
  subject: string,
  timeZone: string,
): Promise<Conversation> {
  const { cases, waiting } = await context.history(EARLIER_MESSAGES);
  const thread = cases.flatMap((earlier) => turnsOf(earlier, subject, timeZone));
  if (waiting) return { thread, takeover: "The member has another case waiting" };
  // Only a saving: `claimAnswer` is what keeps the limit.
  const spent = cases.length > 0 && (await hasNoAnswersLeft(context, subject, timeZone));
  return spent ? { thread, takeover: OUT_OF_ANSWERS } : { thread };
}

function turnsOf({ data, receivedAt, replies }: EarlierCase, subject: string, zone: string): Turn[] {
  const turn = (from: Turn["from"], at: string, text: string): Turn => ({
    from,
    day: DateTime.fromISO(at, { zone }).toFormat("yyyy-MM-dd"),
    text: excerptOf(text, subject),
  });
  const asked = Asked.safeParse(data).data;
  return [
    ...(asked ? [turn("member", receivedAt, asked.text)] : []),
    ...replies.map(({ automatic, at, text }) =>
      automatic ? turn("assistant", at, withoutFooter(text)) : turn("person", at, text),
    ),
  ];
}

/** Masked before it is cut, since half an IBAN would no longer look like one. */
function excerptOf(text: string, subject: string): string {
  if (text.length > MAX_SHOWN_CHARS) return "(too long to show)";
  const masked = mask(text, subject);
  return masked.length > MAX_TURN_CHARS ? `${masked.slice(0, MAX_TURN_CHARS).toWellFormed()}…` : masked;
}

/** One line a turn, so that a member's words cannot pass for a colleague's. */
export function transcriptOf(thread: Turn[]): string[] {
  if (thread.length === 0) return [];
  const lines = thread.map(({ day, from, text }) => `${day} ${from}: ${text.replace(/[\s\p{Cc}]+/gu, " ")}`);
  return ["Earlier in this conversation:", ...lines];
}
