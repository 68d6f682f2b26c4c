import type { Check, FlowEvent } from "@worthit/engine";
import type { Member, MessageData } from "./data.ts";
import { mask } from "./mask.ts";
import { POLICY } from "./questions.ts";
import type { Community } from "./settings.ts";

/** Several pages, and well inside what one triage request takes. */
export const MAX_SHOWN_CHARS = 20_000;

/** An earlier message or reply, masked. */
export type Turn = { from: "member" | "assistant" | "person"; day: string; text: string };

/** All that a provider sees of a case: the triage state, and as JSON each prompt. */
export type Shown = {
  message: { text: string };
  member: Member;
  thread?: Turn[];
  policy: string;
  /** For Claude alone: triage has no use for it. */
  community?: Community;
};

export function lengthCheck({ text, member }: MessageData): Check {
  return { name: "characters", value: text.length + (member?.role?.length ?? 0), threshold: MAX_SHOWN_CHARS };
}

export function shownOf({ data, subject }: FlowEvent<MessageData>, thread: Turn[] = []): Shown {
  const { role, statement } = data.member ?? {};
  return {
    message: { text: mask(data.text, subject) },
    member: { ...(role && { role: mask(role, subject) }), ...(statement && { statement }) },
    ...(thread.length > 0 && { thread }),
    policy: POLICY,
  };
}
