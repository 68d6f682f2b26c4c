import type { HumanOptions } from "@worthit/engine";
import { type Complaint, registerComplaint } from "./complaint.ts";
import type { Desk } from "./desk.ts";
import { briefRequest } from "./prompts.ts";
import { checkReply } from "./reply-checks.ts";
import type { Shown } from "./shown.ts";
import { acknowledgementOf, fixedText } from "./texts.ts";
import { transcriptOf } from "./thread.ts";

const OPERATOR_MINUTES = 10;

type InboxItem = Pick<HumanOptions, "title" | "brief" | "draft">;

/** The advice goes first, and nothing here is paid for, so no provider or budget can hold it up. */
export async function raiseAlarm(desk: Desk): Promise<void> {
  await desk.step.reply("advice", { text: fixedText("safety", desk), safety: true });
  await desk.step.alert("alert", {
    code: "danger",
    message: "A member reports danger to people or property. The case is at the top of the inbox.",
  });
  const complaint = desk.grounds && (await acknowledge(desk));
  const brief = `If you write no reply, the member is told: "${fixedText("decided", desk)}"`;
  await awaitDecision(desk, { title: "Danger reported: contact the member now", brief }, complaint);
}

export async function handOverUrgently(desk: Desk): Promise<void> {
  await desk.step.alert("alert", {
    code: "urgent",
    message: "A member needs help now. The case is at the top of the inbox.",
  });
  await handOver(desk, { title: "Urgent: a member needs help now" });
}

export async function handOver(desk: Desk, item: InboxItem): Promise<void> {
  const complaint = await acknowledge(desk);
  await awaitDecision(desk, item, complaint);
}

export async function handOverWithBrief(desk: Desk, title: string, shown: Shown): Promise<void> {
  const complaint = await acknowledge(desk);
  const written = await desk.step.claude("brief", briefRequest(shown));
  if (!written.ok) return awaitDecision(desk, { title }, complaint);

  // One click sends the draft as the person's own words, so they are told what is wrong with it.
  const { brief, draft } = written.value;
  const warnings = checkReply(draft, shown).map(({ message }) => `Check the draft. ${message}`);
  const item = { title, brief: [brief, ...warnings].join("\n"), draft: draft.trim() || undefined };
  await awaitDecision(desk, item, complaint);
}

async function acknowledge(desk: Desk): Promise<Complaint | undefined> {
  const complaint = desk.grounds && (await registerComplaint(desk, desk.grounds));
  await desk.step.reply("acknowledgement", { text: acknowledgementOf(desk, complaint) });
  return complaint;
}

async function awaitDecision(desk: Desk, item: InboxItem, complaint?: Complaint): Promise<void> {
  const { step, thread } = desk;
  const due = complaint && `Complaint ${complaint.number}: reply by ${complaint.deadline.slice(0, 10)}.`;
  const brief = [item.brief, due, ...transcriptOf(thread)].filter(Boolean).join("\n") || undefined;
  const { text } = await step.human("decision", { ...item, brief, minutes: OPERATOR_MINUTES });
  if (text?.trim()) await step.reply("decided", { text, automatic: false });
  else await step.reply("decided", { text: fixedText("decided", desk) });
}
