import { fingerprintOf, notesOf, parseData } from "@worthit/engine/replay";
import { type Books, type CaseView, caseView, takenCases } from "@worthit/engine/runtime";
import { waitingPage } from "@worthit/store";
import { casesToLabel } from "@worthit/tuning";
import { z } from "zod";
import type { Sample } from "../shapes/calibration.ts";
import { type Case, type Inbox, Question } from "../shapes/cases.ts";
import { Exhibit } from "../shapes/exhibits.ts";
import { timelineStep } from "./timeline.ts";

const MOST_RAW_CHARS = 20_000;

function questionOf(step: string, detail: object | null): Question {
  return Question.parse({ ...detail, step, shown: fingerprintOf(detail) });
}

export async function inboxOf(books: Books, page: { limit: number; offset: number }): Promise<Inbox> {
  const [{ rows, total }, taken] = await Promise.all([waitingPage(books.db.sql, page), takenCases(books)]);
  const items = rows.map(({ eventId, receivedAt, deadlineAt, waitingStep, detail, ...row }) => ({
    ...row,
    id: eventId,
    receivedAt: receivedAt.toISOString(),
    deadline: deadlineAt.toISOString(),
    question: waitingStep && detail ? questionOf(waitingStep, detail) : null,
    takenBy: taken.get(eventId)?.by ?? null,
  }));
  return { items, total };
}

export async function caseOf(books: Books, id: string): Promise<Case | undefined> {
  const view = await caseView(books, id);
  if (!view) return undefined;
  const asks = view.state === "waiting" && !view.fault;
  const waiting = asks && view.steps.findLast(({ kind, result }) => kind === "human" && !result);
  return {
    ...view,
    question: waiting ? questionOf(waiting.name, waiting.detail) : null,
    exhibits: exhibitsOf(books, view),
    steps: view.steps.map(timelineStep),
  };
}

/** Only what was found before triage is shown, since knowing what was decided would sway the label. */
export async function sampleOf(books: Books, limit: number): Promise<Sample> {
  const requests = await casesToLabel(books, limit + 1);
  const cases = await Promise.all(
    requests.slice(0, limit).map(async ({ data, ...request }) => {
      const steps = (await caseView(books, request.id))?.steps ?? [];
      const { findings } = notesOf(
        steps.slice(
          0,
          steps.findIndex(({ kind }) => kind === "triage"),
        ),
      );
      const exhibits = exhibitsOf(books, { type: request.type, data, findings, result: {} });
      return { ...request, findings, exhibits };
    }),
  );
  return { cases, more: requests.length > limit };
}

/** A flow with no exhibits, or with broken ones, still has its case shown: as the raw data. */
function exhibitsOf(
  { config, terms, log }: Books,
  { type, data, findings, result }: Pick<CaseView, "type" | "data" | "findings" | "result">,
): Exhibit[] {
  const flow = config.flows.get(type);
  try {
    const parsed = flow && parseData(flow, data);
    if (flow?.exhibits && parsed?.success)
      return z
        .array(Exhibit)
        .parse(flow.exhibits(parsed.data, { findings, result, timeZone: terms.timeZone }));
  } catch (error) {
    log.warn({ type, err: error }, "A flow's exhibits could not be made");
  }
  const raw = JSON.stringify(data ?? null, null, 2);
  const text = raw.length > MOST_RAW_CHARS ? `${raw.slice(0, MOST_RAW_CHARS)}…` : raw;
  return [{ kind: "text", title: { en: "The event's data", ro: "Datele evenimentului" }, text }];
}
