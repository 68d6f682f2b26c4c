import type { HumanOptions, Steps } from "@worthit/flow";
import type { Flood } from "./allowance.ts";
import { type Complaint, type ComplaintGrounds, registerComplaint } from "./complaint.ts";
import { briefRequest, type ModelInput, type Turn } from "./model-input.ts";
import { transcriptOf } from "./reading.ts";
import { checkReply } from "./reply-checks.ts";
import { acknowledgementOf, fixedText, type ReplyStyle } from "./texts.ts";

/** What each ending of a case needs: its steps, how to write to the member, and what is known so far. */
export interface MessageContext extends ReplyStyle {
  step: Steps;
  subject: string | null;
  receivedAt: Date;
  timeZone: string;
  thread: Turn[];
  flood?: Flood;
  grounds?: ComplaintGrounds;
}

const OPERATOR_MINUTES = 10;

type InboxItem = Pick<HumanOptions, "title" | "brief" | "draft">;

/** The advice goes first, and nothing here is paid for, so no provider or budget can hold it up. */
export async function raiseAlarm(context: MessageContext): Promise<void> {
  await context.step.reply("advice", { text: fixedText("safety", context), safety: true });
  await context.step.alert("alert", {
    code: "danger",
    message: "A member reports danger to people or property. The case is at the top of the inbox.",
  });
  const complaint = context.grounds && (await acknowledge(context));
  const brief = `If you write no reply, the member is told: "${fixedText("decided", context)}"`;
  await awaitDecision(context, { title: "Danger reported: contact the member now", brief }, complaint);
}

export async function handOverUrgently(context: MessageContext): Promise<void> {
  await context.step.alert("alert", {
    code: "urgent",
    message: "A member needs help now. The case is at the top of the inbox.",
  });
  await handOver(context, { title: "Urgent: a member needs help now" });
}

export async function handOver(context: MessageContext, item: InboxItem): Promise<void> {
  const complaint = await acknowledge(context);
  await awaitDecision(context, item, complaint);
}

export async function handOverWithBrief(
  context: MessageContext,
  title: string,
  shown: ModelInput,
): Promise<void> {
  const complaint = await acknowledge(context);
  const written = await context.step.claude("brief", briefRequest(shown));
  if (!written.ok) return awaitDecision(context, { title }, complaint);

  // One click sends the draft as the person's own words, so they are told what is wrong with it.
  const { brief, draft } = written.value;
  const warnings = checkReply(draft, shown).map(({ message }) => `Check the draft. ${message}`);
  const item = { title, brief: [brief, ...warnings].join("\n"), draft: draft.trim() || undefined };
  await awaitDecision(context, item, complaint);
}

async function acknowledge(context: MessageContext): Promise<Complaint | undefined> {
  const complaint = context.grounds && (await registerComplaint(context, context.grounds));
  if (!context.flood)
    await context.step.reply("acknowledgement", { text: acknowledgementOf(context, complaint) });
  return complaint;
}

async function awaitDecision(context: MessageContext, item: InboxItem, complaint?: Complaint): Promise<void> {
  const { step, thread } = context;
  const due = complaint && `Complaint ${complaint.number}: reply by ${complaint.deadline.slice(0, 10)}.`;
  const silence = context.flood && "The member has sent many messages today, and gets only what you write.";
  const brief = [item.brief, due, silence, ...transcriptOf(thread)].filter(Boolean).join("\n") || undefined;
  const { text } = await step.human("decision", { ...item, brief, minutes: OPERATOR_MINUTES });
  if (text?.trim()) await step.reply("decided", { text, automatic: false });
  else if (!context.flood) await step.reply("decided", { text: fixedText("decided", context) });
}
