import type { HumanOptions, Steps } from "@worthit/engine";
import type { Language } from "./language.ts";
import { briefRequest } from "./prompts.ts";
import { checkReply } from "./reply-checks.ts";
import type { Shown } from "./shown.ts";
import { fixedText } from "./texts.ts";

const OPERATOR_MINUTES = 10;

/** What each ending of a case needs: its steps, and the language to write to the member in. */
export interface Desk {
  step: Steps;
  language: Language;
}

type InboxItem = Pick<HumanOptions, "title" | "brief" | "draft">;

/** The advice goes first, and nothing here is paid for, so no provider or budget can hold it up. */
export async function raiseAlarm(desk: Desk): Promise<void> {
  await desk.step.reply("advice", { text: fixedText("safety", desk.language), safety: true });
  await desk.step.alert("alert", {
    code: "danger",
    message: "A member reports danger to people or property. The case is at the top of the inbox.",
  });
  await awaitDecision(desk, { title: "Danger reported: contact the member now" });
}

export async function handOverUrgently(desk: Desk): Promise<void> {
  await desk.step.alert("alert", {
    code: "urgent",
    message: "A member needs help now. The case is at the top of the inbox.",
  });
  await handOver(desk, { title: "Urgent: a member needs help now" });
}

export async function handOver(desk: Desk, item: InboxItem): Promise<void> {
  await acknowledge(desk);
  await awaitDecision(desk, item);
}

export async function handOverWithBrief(desk: Desk, title: string, shown: Shown): Promise<void> {
  await acknowledge(desk);
  const written = await desk.step.claude("brief", briefRequest(shown));
  if (!written.ok) return awaitDecision(desk, { title });

  // One click sends the draft as the person's own words, so they are told what is wrong with it.
  const { brief, draft } = written.value;
  const warnings = checkReply(draft, shown).map(({ message }) => `Check the draft. ${message}`);
  await awaitDecision(desk, {
    title,
    brief: [brief, ...warnings].join("\n"),
    draft: draft.trim() || undefined,
  });
}

function acknowledge({ step, language }: Desk): Promise<void> {
  return step.reply("acknowledgement", { text: fixedText("acknowledgement", language) });
}

async function awaitDecision({ step, language }: Desk, item: InboxItem): Promise<void> {
  const { text } = await step.human("decision", { ...item, minutes: OPERATOR_MINUTES });
  if (text?.trim()) await step.reply("decided", { text, automatic: false });
  else await step.reply("decided", { text: fixedText("decided", language) });
}
