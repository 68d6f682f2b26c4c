import type { Check, FlowEvent } from "@worthit/engine";
import type { Member, MessageData } from "./data.ts";
import { mask } from "./mask.ts";
import { POLICY } from "./questions.ts";

/** Several pages, and well inside what one triage request takes. */
const MAX_SHOWN_CHARS = 20_000;

/** All that a provider sees of a case: the triage state, and as JSON each prompt. */
export type Shown = {
  message: { text: string };
  member: Member;
  policy: string;
};

export function lengthCheck({ text, member }: MessageData): Check {
  return { name: "characters", value: text.length + (member?.role?.length ?? 0), threshold: MAX_SHOWN_CHARS };
}

export function shownOf({ data, subject }: FlowEvent<MessageData>): Shown {
  const { role, statement } = data.member ?? {};
  return {
    message: { text: mask(data.text, subject) },
    member: { ...(role && { role: mask(role, subject) }), ...(statement && { statement }) },
    policy: POLICY,
  };
}
