import type { HumanOptions, Label, OfficeLanguage } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";
import { ANSWERS_PER_DAY, OUT_OF_ANSWERS } from "./allowance.ts";
import type { Complaint } from "./complaint.ts";
import type { Turn } from "./model-input.ts";
import { ANOTHER_WAITS } from "./reading.ts";

export const TITLES = {
  danger: { en: "Danger reported: contact the member now", ro: "Pericol semnalat: contactați membrul acum" },
  urgent: { en: "Urgent: a member needs help now", ro: "Urgent: un membru are nevoie de ajutor acum" },
  wantsPerson: { en: "A member asks for a person", ro: "Un membru cere să vorbească cu un om" },
  tooLong: {
    en: "A very long message, which no model has read",
    ro: "Un mesaj foarte lung, necitit de vreun model",
  },
  noCaption: { en: "An attachment with no words", ro: "Un atașament fără text" },
  untriaged: { en: "A message that could not be triaged", ro: "Un mesaj care nu a putut fi triat" },
  correction: { en: "A request for a correction", ro: "O cerere de corectare" },
  decision: { en: "A message that needs a decision", ro: "Un mesaj care cere o decizie" },
  unanswered: { en: "A message that got no automatic answer", ro: "Un mesaj rămas fără răspuns automat" },
  failedChecks: { en: "An answer that failed its checks", ro: "Un răspuns care nu a trecut de verificări" },
  needsPerson: {
    en: "A message that needs an action, a document or a fact",
    ro: "Un mesaj care cere o acțiune, un document sau o informație",
  },
  anotherWaits: { en: ANOTHER_WAITS, ro: "Membrul are un alt caz în așteptare" },
  outOfAnswers: { en: OUT_OF_ANSWERS, ro: `Membrul a primit azi ${ANSWERS_PER_DAY} răspunsuri automate` },
} satisfies Record<string, Label>;

/** A takeover is journalled in its English words. */
export const titleOfTakeover = (takeover: string): Label =>
  takeover === ANOTHER_WAITS ? TITLES.anotherWaits : TITLES.outOfAnswers;

export const stillOpenTitle = ({ number }: Complaint): Label => ({
  en: `Complaint ${number} still needs its answer`,
  ro: `Reclamația ${number} așteaptă încă răspunsul`,
});

export interface InboxItem {
  title: Label;
  brief?: Label[];
  draft?: string | undefined;
}

/** What is known of a case beside its item. */
export interface Background {
  office: OfficeLanguage;
  thread: Turn[];
  attachments: string[];
  /** Why the member gets no automatic notice. */
  silence?: "flood" | "automatic" | undefined;
}

const OPERATOR_MINUTES = 10;
const MAX_NAMED = 10;

const SILENCES = {
  flood: {
    en: "The member has sent many messages today, and gets only what you write.",
    ro: "Membrul a trimis azi multe mesaje și primește doar ce îi scrieți.",
  },
  automatic: {
    en: "This looks like an automatic notice, so its sender gets only what you write.",
    ro: "Pare o înștiințare automată, așa că expeditorul primește doar ce îi scrieți.",
  },
};

export function questionOf(
  { title, brief = [], draft }: InboxItem,
  { office, thread, attachments, silence }: Background,
  complaint?: Complaint,
): HumanOptions {
  const due = complaint?.deadline.slice(0, 10);
  const lines = [
    ...brief,
    attachmentsLine(attachments),
    complaint && {
      en: `Complaint ${complaint.number}: reply by ${due}.`,
      ro: `Reclamația ${complaint.number}: răspundeți până la ${due?.split("-").reverse().join(".")}.`,
    },
    silence && SILENCES[silence],
    ...transcriptOf(thread),
  ];
  return {
    title: inLanguage(title, office),
    brief: lines.flatMap((line) => (line ? inLanguage(line, office) : [])).join("\n") || undefined,
    draft,
    minutes: OPERATOR_MINUTES,
  };
}

const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ");

export function attachmentsLine(names: string[]): Label | undefined {
  if (names.length === 0) return undefined;
  const listed = oneLine(
    names
      .slice(0, MAX_NAMED)
      .map((name) => name.slice(0, 100) || "?")
      .join(", "),
  );
  return {
    en: `Attachments, which no model has seen (${names.length}): ${listed}`,
    ro: `Atașamente, nevăzute de vreun model (${names.length}): ${listed}`,
  };
}

const SPEAKERS = { member: "membru", assistant: "asistent", person: "coleg" };

/** One line a turn, so that a member's words cannot pass for a colleague's. */
function transcriptOf(thread: Turn[]): Label[] {
  if (thread.length === 0) return [];
  return [
    { en: "Earlier in this conversation:", ro: "Mai devreme în această conversație:" },
    ...thread.map(({ day, from, text }) => ({
      en: `${day} ${from}: ${oneLine(text)}`,
      ro: `${day} ${SPEAKERS[from]}: ${oneLine(text)}`,
    })),
  ];
}
