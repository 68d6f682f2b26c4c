import type { CaseTable, ListedCase } from "@worthit/flow";
import { z } from "zod";
import type { MessageData } from "./data.ts";

const Registered = z.object({
  complaint: z.object({ number: z.number(), date: z.string(), deadline: z.string() }),
  holdingReplies: z.number().default(0),
});

const MAX_CHARS = 1000;

const STATES = {
  open: { en: "Open", ro: "Deschisă" },
  answered: { en: "Answered", ro: "Soluționată" },
  closed: { en: "Closed with no written answer", ro: "Închisă fără răspuns scris" },
};

/** The register of complaints. One that is open is neither on time nor late until its deadline has passed. */
export const complaints: CaseTable<MessageData> = {
  title: { en: "Complaints", ro: "Reclamații" },
  headings: {
    number: { label: { en: "No.", ro: "Nr." }, kind: "number" },
    date: { label: { en: "Received", ro: "Primită" }, kind: "date" },
    member: { label: { en: "Member", ro: "Membru" } },
    text: { label: { en: "Message", ro: "Mesaj" } },
    deadline: { label: { en: "Deadline", ro: "Termen" }, kind: "date" },
    state: { label: { en: "State", ro: "Stare" } },
    answeredAt: { label: { en: "Answered", ro: "Data răspunsului" }, kind: "date" },
    onTime: { label: { en: "Answered on time", ro: "Răspuns în termen" }, kind: "flag" },
    by: { label: { en: "By", ro: "De către" } },
    answer: { label: { en: "Answer", ro: "Răspuns" } },
  },
  row(listed) {
    const { data: registered } = Registered.safeParse(listed.result);
    if (!registered) return undefined;
    const { complaint, holdingReplies } = registered;
    const isOpen = listed.state !== "done";
    const decisions = listed.decisions.filter(({ step }) => step.startsWith("decision"));
    const last = isOpen ? undefined : decisions[holdingReplies];
    const isLate = new Date(last?.at ?? listed.now) > new Date(complaint.deadline);
    // Deciding with no text after a reply that was taken for a holding one says that it was the answer after all.
    const text = decisions.findLast((decision) => decision.text)?.text;
    const answered = last && text ? { at: last.at, text } : undefined;
    return {
      ...complaint,
      member: listed.subject,
      text: wordsOf(listed).slice(0, MAX_CHARS),
      state: STATES[isOpen ? "open" : answered ? "answered" : "closed"],
      answeredAt: answered?.at,
      onTime: isOpen && !isLate ? null : answered !== undefined && !isLate,
      by: last?.by,
      answer: answered?.text,
    };
  },
};

const wordsOf = ({ result, data }: ListedCase<MessageData>): string =>
  typeof result.words === "string" ? result.words : data.text;
