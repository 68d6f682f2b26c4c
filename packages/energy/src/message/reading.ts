import type { EarlierCase, FlowEvent, RunContext } from "@worthit/flow";
import { dayOf } from "@worthit/flow";
import { DateTime } from "luxon";
import type { Flood } from "./allowance.ts";
import { floodOf, hasNoAnswersLeft, OUT_OF_ANSWERS } from "./allowance.ts";
import { type DangerSign, findDanger } from "./danger/index.ts";
import { Message, type MessageData } from "./data.ts";
import { type Detected, detectLanguage, foldWords, type Language, oneOf } from "./language.ts";
import { readMail } from "./mail.ts";
import { mask } from "./mask.ts";
import { MAX_SHOWN_CHARS, type Turn } from "./model-input.ts";
import { withoutFooter } from "./texts.ts";

/**
 * What code can tell of a message before any model reads it. It is journalled, so that replay does not search the
 * text again, and a new word list cannot change the course of a case that is under way.
 */
export interface MessageReading extends Detected, Conversation {
  /** A sign that raises the alarm by itself. */
  danger?: DangerSign;
  /** A sign that is left to triage. */
  doubtful?: DangerSign;
  wantsPerson: boolean;
  /** The member's new words, where they are not the whole text. */
  fresh?: string;
  automatic?: boolean;
  /** Absent in the journals of format 1, whose cases keep their path: they join no other, and end with their first decision. */
  converses?: true;
}

export async function readMemberMessage(
  context: RunContext,
  { subject, data: { text } }: FlowEvent<MessageData>,
  timeZone: string,
): Promise<MessageReading> {
  const { fresh, words, automatic } = await readMail(text);
  const sign = findDanger(fresh);
  // A signature may well name a fire brigade. Any other sign in it is in a postscript.
  const isInSignature =
    sign && fresh !== words && /^(?:fire$|pompieri|tuzolto|incendi)/.test(sign.words) && !findDanger(words);
  const doubt = sign?.doubt || isInSignature;
  const danger = doubt ? undefined : sign;
  const askedIn = asksForPerson(words);
  const detected = await detectLanguage(words, sign?.language ?? askedIn);
  const conversation =
    danger || subject === null ? { thread: [] } : await readConversation(context, subject, timeZone);
  return {
    danger,
    doubtful: doubt ? sign : undefined,
    wantsPerson: askedIn !== undefined && !sign,
    // A text that is too long for a model is not journalled a second time.
    fresh: fresh !== text && fresh.length <= MAX_SHOWN_CHARS ? fresh : undefined,
    automatic: automatic || undefined,
    converses: true,
    ...detected,
    ...conversation,
  };
}

const EARLIER_MESSAGES = 5;
const MAX_TURN_CHARS = 1_000;

const Asked = Message.pick({ text: true });

export const ANOTHER_WAITS = "The member has another case waiting";

export interface Conversation {
  thread: Turn[];
  /** Why a person takes the message, whatever it asks. */
  takeover?: string;
  /** Set when the subject has sent so many messages today that this one gets no automatic notice. */
  flood?: Flood;
}

async function readConversation(
  context: RunContext,
  subject: string,
  timeZone: string,
): Promise<Conversation> {
  const { cases, waiting } = await context.history(EARLIER_MESSAGES);
  const thread = (await Promise.all(cases.map((earlier) => turnsOf(earlier, subject, timeZone)))).flat();
  const today = dayOf(context.now, timeZone);
  const sentToday = cases.filter(({ receivedAt }) => dayOf(new Date(receivedAt), timeZone) === today);
  const flood = sentToday.length === EARLIER_MESSAGES ? await floodOf(context, subject, timeZone) : undefined;
  if (waiting) return { thread, flood, takeover: ANOTHER_WAITS };
  // This early look only saves a model call. The limit itself is enforced by `claimAnswer`.
  const spent = cases.length > 0 && (await hasNoAnswersLeft(context, subject, timeZone));
  return spent ? { thread, flood, takeover: OUT_OF_ANSWERS } : { thread, flood };
}

async function turnsOf(
  { data, receivedAt, replies }: EarlierCase,
  subject: string,
  zone: string,
): Promise<Turn[]> {
  const turn = (from: Turn["from"], at: string, text: string): Turn => ({
    from,
    day: DateTime.fromISO(at, { zone }).toFormat("yyyy-MM-dd"),
    text: excerptOf(text, subject),
  });
  const asked = Asked.safeParse(data).data;
  return [
    ...(asked ? [turn("member", receivedAt, (await readMail(asked.text)).fresh)] : []),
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

const MAX_CHARS = 120;

const COURTESY = `(?:${oneOf("buna ziua seara salut va rog multumesc hello hi please thanks jo napot kerem koszonom")} )*`;

/** What each footer tells the member to write, and its nearest forms. */
const REQUESTS: [Language, string][] = [
  ["ro", "(?:as )?(?:vreau|vrea|doresc|dori) sa (?:vorbesc|discut) cu (?:un om|o persoana|un operator)"],
  [
    "en",
    "(?:let me|can i|i want to|i (?:would|d) like to) (?:talk|speak) (?:to|with) a (?:real )?(?:person|human)",
  ],
  ["hu", "szeretnek (?:egy )?(?:ugyintezovel|emberrel) beszelni"],
];
const WHOLE = REQUESTS.map(([language, words]) => ({
  language,
  pattern: new RegExp(`^${COURTESY}${words} ${COURTESY}$`),
}));

/** The language of a message that asks for a person and says nothing else, so that no model need read it. */
function asksForPerson(text: string): Language | undefined {
  if (text.length > MAX_CHARS) return undefined;
  const words = foldWords(text).replace(/[.,;:!?] /g, "");
  return WHOLE.find(({ pattern }) => pattern.test(words))?.language;
}
