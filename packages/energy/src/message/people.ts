import { dayOf, inLanguage, type Label, type Steps, TOP_URGENCY } from "@worthit/flow";

import { type Complaint, type ComplaintGrounds, isHoldingReply, registerComplaint } from "./complaint.ts";
import {
  attachmentsLine,
  type Background,
  type InboxItem,
  questionOf,
  stillOpenTitle,
  TITLES,
} from "./inbox.ts";
import { briefRequest, type ModelInput } from "./model-input.ts";
import { checkReply } from "./reply-checks.ts";
import { acknowledgementOf, fixedText, type ReplyStyle } from "./texts.ts";

/** What each ending of a case needs: its steps, how to write to the member, and what is known so far. */
export interface MessageContext extends ReplyStyle, Background {
  step: Steps;
  subject: string | null;
  receivedAt: Date;
  timeZone: string;
  /** The member's new words. */
  text: string;
  grounds?: ComplaintGrounds;
  /** No model has read the message. */
  unread?: boolean;
  /** Whether the case may join another, and stay open after a decision. */
  converses: boolean;
}

const ALERTS = {
  danger: {
    en: "A member reports danger to people or property. The case is at the top of the inbox.",
    ro: "Un membru semnalează un pericol pentru oameni sau bunuri. Cazul este primul din listă.",
  },
  urgent: {
    en: "A member needs help now. The case is at the top of the inbox.",
    ro: "Un membru are nevoie de ajutor acum. Cazul este primul din listă.",
  },
};

/** The advice goes first, and nothing here is paid for, so no provider or budget can hold it up. */
async function advise({ step, office, ...context }: MessageContext): Promise<InboxItem> {
  await step.reply("advice", { text: fixedText("safety", context), safety: true });
  await step.alert("alert", { code: "danger", message: ALERTS.danger[office] });
  const notice = fixedText("decided", context);
  const brief = {
    en: `If you write no reply, the member is told: "${notice}"`,
    ro: `Dacă nu scrieți un răspuns, membrul primește: „${notice}”`,
  };
  return { title: TITLES.danger, brief: [brief] };
}

export async function raiseAlarm(context: MessageContext): Promise<void> {
  const item = await advise(context);
  await awaitDecision(context, item, context.grounds && (await acknowledge({ ...context, unread: false })));
}

export const noteClaudesAlarm = ({ step }: MessageContext): Promise<void> =>
  step.note("alarm", { why: "Claude reads a report of danger.", urgency: TOP_URGENCY });

export async function handOverUrgently(context: MessageContext): Promise<void> {
  await context.step.alert("alert", { code: "urgent", message: ALERTS.urgent[context.office] });
  await handOver(context, { title: TITLES.urgent }, "urgent");
}

export async function handOver(context: MessageContext, item: InboxItem, topic?: string): Promise<void> {
  if (!(await joinOpenCase(context, topic))) await awaitDecision(context, item, await acknowledge(context));
}

export async function handOverWithBrief(
  context: MessageContext,
  title: Label,
  shown: ModelInput,
): Promise<void> {
  if (await joinOpenCase(context)) return;
  const complaint = await acknowledge(context);
  const written = await context.step.claude("brief", briefRequest(shown, context.office));
  if (!written.ok) return awaitDecision(context, { title }, complaint);

  const { brief, draft, reportsDanger } = written.value;
  if (reportsDanger) {
    await noteClaudesAlarm(context);
    const item = await advise(context);
    return awaitDecision(context, { ...item, brief: [brief, ...(item.brief ?? [])] }, complaint);
  }
  // One click sends the draft as the person's own words, so they are told what is wrong with it.
  const warnings = checkReply(draft, shown, context.office).map(({ message }) => ({
    en: `Check the draft. ${message}`,
    ro: `Verificați ciorna. ${message}`,
  }));
  await awaitDecision(
    context,
    { title, brief: [brief, ...warnings], draft: draft.trim() || undefined },
    complaint,
  );
}

/**
 * Adds the message to the member's open item, if that one has a complaint number and an urgency wherever this one
 * would. The first message of a day is acknowledged, and so is any that might report danger unseen.
 */
async function joinOpenCase(context: MessageContext, topic?: string): Promise<boolean> {
  const { step, subject, text, attachments, office, grounds, unread, thread, silence } = context;
  if (!context.converses || subject === null) return false;
  const topics = [grounds && silence !== "automatic" ? "complaint" : [], topic ?? []].flat();
  const shown = `${text} ${inLanguage(attachmentsLine(attachments) ?? "", office)}`.trim();
  const joined = await step.run("join", ({ join }) => join({ text: shown, topics }), {
    local: true,
    whatIf: null,
  });
  if (joined === null) return false;

  await step.note("joined", {
    why: `It has joined case ${JSON.stringify(joined)}, which a person will decide.`,
    result: { joined },
  });
  const today = dayOf(context.receivedAt, context.timeZone);
  const isFirstToday = thread.length > 0 && thread.every(({ day }) => day < today);
  if (!silence && (unread || isFirstToday))
    await step.reply("acknowledgement", { text: acknowledgementOf(context), safety: unread });
  return true;
}

async function acknowledge(context: MessageContext): Promise<Complaint | undefined> {
  const complaint = context.grounds && (await registerComplaint(context, context.grounds));
  if (!context.silence)
    await context.step.reply("acknowledgement", {
      text: acknowledgementOf(context, complaint),
      safety: context.unread,
    });
  return complaint;
}

/** A complaint comes back to the inbox after each holding reply, with its deadline, until it is answered. */
async function awaitDecision(
  context: MessageContext,
  first: InboxItem,
  complaint?: Complaint,
): Promise<void> {
  const { step, silence, converses } = context;
  for (let round = 1, item = first; ; round += 1) {
    const named = (name: string): string => (round === 1 ? name : `${name}-${round}`);
    const { text } = await step.human(named("decision"), questionOf(item, context, complaint));
    if (!text?.trim())
      return silence ? undefined : step.reply(named("decided"), { text: fixedText("decided", context) });
    await step.reply(named("decided"), { text, automatic: false });
    if (!complaint || !converses || !isHoldingReply(text)) return;

    await step.note(named("holding"), {
      why: "The reply promises a later answer, so the complaint stays open.",
      deadline: new Date(complaint.deadline),
      urgency: 1,
      result: { holdingReplies: round },
    });
    const brief = {
      en: `The member was told: ${JSON.stringify(text)} Write the answer, or decide with no text if it was given another way.`,
      ro: `Membrului i s-a scris: ${JSON.stringify(text)} Scrieți răspunsul sau decideți fără text, dacă a fost dat pe altă cale.`,
    };
    item = { title: stillOpenTitle(complaint), brief: [brief] };
  }
}
