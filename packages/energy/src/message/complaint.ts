import type { Check, Steps, Triage } from "@worthit/flow";
import { DateTime } from "luxon";
import { anyWords, foldWords, oneOf, phrases } from "./language.ts";
import type { questions } from "./model-input.ts";
import { addWorkingDays } from "./working-days.ts";

const WORKING_DAYS = 15;

/** Why a message counts as a complaint, should it go to a person. */
export interface ComplaintGrounds {
  why: string;
  checks: Check[];
  /** An urgent case keeps its usual deadline, since it must not wait three weeks for the deadline's alert. */
  pressing: boolean;
}

export type Complaint = {
  number: number;
  /** The local date on which it arrived. */
  date: string;
  /** The end of the last working day, in RFC 3339 with the local offset. */
  deadline: string;
};

export const UNREAD: ComplaintGrounds = { why: "no model has ruled one out", checks: [], pressing: true };

/**
 * No triage question asks about dissatisfaction alone. A needless complaint number costs nothing, so the threshold
 * is low.
 */
export function groundsOf(
  { intent, escalation }: Triage<typeof questions>["answers"],
  threshold: number,
  pressing: boolean,
): ComplaintGrounds | undefined {
  const checks = [{ name: "complaint", value: escalation.noul, threshold }];
  if (intent.choice === "correction") return { why: "it disputes a figure or a charge", checks, pressing };
  return escalation.noul >= threshold
    ? { why: "it may express dissatisfaction", checks, pressing }
    : undefined;
}

export async function registerComplaint(
  { step, receivedAt, timeZone }: { step: Steps; receivedAt: Date; timeZone: string },
  { why, checks, pressing }: ComplaintGrounds,
): Promise<Complaint> {
  const complaint = await step.run("register", async ({ records }) => {
    const received = DateTime.fromJSDate(receivedAt, { zone: timeZone });
    const last = addWorkingDays(received, WORKING_DAYS);
    return {
      number: await records.next("complaint"),
      date: received.toFormat("yyyy-MM-dd"),
      deadline: last.endOf("day").toFormat("yyyy-MM-dd'T'HH:mm:ssZZ"),
    };
  });
  await step.note("complaint", {
    why: `It is registered as complaint ${complaint.number}, since ${why}.`,
    checks,
    result: { complaint },
    deadline: pressing ? undefined : new Date(complaint.deadline),
  });
  return complaint;
}

const LATER = phrases([
  `(?:${oneOf("vom voi")} |o sa )${anyWords(1)}${oneOf("reveni raspunde contacta anunta comunica informa verifica analiza")}[mz]?`,
  `${oneOf("revenim revin verificam analizam investigam cercetam")}`,
  `va ${oneOf("raspundem contactam anuntam")} ${anyWords(2)}(?:curand|ulterior|cand|dupa|imediat|in|pana|maine)`,
  "in curs de (?:verificare|analiza|solutionare)|in (?:lucru|analiza|verificare)",
  "(?:get|come|getting) back to you|(?:look|looking) into|be in touch|keep you (?:posted|informed|updated)",
  `(?:will|ll) ${oneOf("reply respond answer check investigate review contact")}|let you know|(?:are|re|am|m) (?:still )?${oneOf("checking investigating reviewing")}`,
  oneOf(
    "utananezunk utanajarunk kivizsgaljuk megvizsgaljuk vizsgaljuk ellenorizzuk jelentkezunk visszaterunk ertesitjuk",
  ),
]);

/** Whether a reply says that the answer is still to come. A wrong yes costs a click, and a wrong no may cost a deadline. */
export const isHoldingReply = (text: string): boolean => LATER.test(foldWords(text));
