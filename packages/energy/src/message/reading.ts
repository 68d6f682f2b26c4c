import type { FlowEvent, RunContext } from "@worthit/engine";
import { asksForPerson } from "./asks-for-person.ts";
import { type DangerSign, findDanger } from "./danger/index.ts";
import type { MessageData } from "./data.ts";
import { type Detected, detectLanguage } from "./language.ts";
import { type Conversation, readConversation } from "./thread.ts";

/**
 * What code can tell of a message before any model reads it. It is journalled, so that replay does not search the
 * text again, and a new word list cannot change the course of a case that is under way.
 */
export interface Reading extends Detected, Conversation {
  danger?: DangerSign;
  wantsPerson: boolean;
}

export async function readMessage(
  context: RunContext,
  { subject, data: { text } }: FlowEvent<MessageData>,
  timeZone: string,
): Promise<Reading> {
  const danger = findDanger(text);
  const askedIn = asksForPerson(text);
  const detected = await detectLanguage(text, danger?.language ?? askedIn);
  const conversation =
    danger || subject === null ? { thread: [] } : await readConversation(context, subject, timeZone);
  return { danger, wantsPerson: askedIn !== undefined, ...detected, ...conversation };
}
