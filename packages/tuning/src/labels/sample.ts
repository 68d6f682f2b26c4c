import type { Books, Declined } from "@worthit/engine/runtime";
import {
  caseOfEvent,
  countSampledLabels,
  type Draw,
  nowIn,
  type RecordedCase,
  readRecorded,
  saveLabel,
  unlabelledSample,
} from "@worthit/store";
import { resultOf } from "../replaying.ts";
import { gatedTypes } from "./own-labels.ts";

/** A case that waits for a quick label. It leaves out the model's answers and the route, which would sway it. */
export interface LabelRequest {
  /** The event's id. */
  id: string;
  type: string;
  subject: string | null;
  receivedAt: string;
  data: unknown;
  questions: { gate: string; ask: string }[];
}

export interface SampleState {
  type: string;
  labels: number;
  /** The share of this flow's triaged cases that is drawn now. */
  share: number;
}

const OFFERED_FOR_MS = 30 * 86_400_000;

export async function sampleStates(books: Books): Promise<SampleState[]> {
  const { earlyShare, enough, share } = books.config.labels;
  const counts = await countSampledLabels(books.db.sql);
  return gatedTypes(books).map((type) => {
    const labels = counts.get(type) ?? 0;
    return { type, labels, share: labels < enough ? earlyShare : share };
  });
}

async function drawsOf(books: Books): Promise<Draw[]> {
  const [states, now] = await Promise.all([sampleStates(books), nowIn(books.db.sql)]);
  return states.map(({ type, share }) => ({ type, share, since: new Date(now.getTime() - OFFERED_FOR_MS) }));
}

/** The newest cases of the sample that have no label. They must be labelled as they come: skipping biases it. */
export async function casesToLabel(books: Books, limit = 20): Promise<LabelRequest[]> {
  const found = await Promise.all((await drawsOf(books)).map((draw) => unlabelledIn(books, draw, limit)));
  return found
    .flat()
    .sort((a, b) => b.id - a.id)
    .slice(0, limit)
    .map(({ eventId, type, subject, receivedAt, data }) => ({
      id: eventId,
      type,
      subject,
      receivedAt: receivedAt.toISOString(),
      data,
      questions: (books.config.flows.get(type)?.gates ?? []).map(({ name, ask }) => ({ gate: name, ask })),
    }));
}

async function unlabelledIn({ db }: Books, draw: Draw, limit: number): Promise<RecordedCase[]> {
  const found: RecordedCase[] = [];
  for (let beforeId: number | undefined = Number.MAX_SAFE_INTEGER; beforeId && found.length < limit; ) {
    const ids: number[] = await unlabelledSample(db.sql, draw, beforeId, limit);
    found.push(...(await readRecorded(db.sql, ids)).filter(wasTriagedByJev));
    beforeId = ids.at(-1);
  }
  return found;
}

const wasTriagedByJev = ({ steps }: RecordedCase): boolean =>
  steps.map((step) => resultOf(step, "triage")).some((triage) => triage?.ok && triage.calibrated);

/** Stores yes or no for each gate of the case's flow. `counts` is false for a case that the lot did not draw. */
export async function labelCase(
  books: Books,
  eventId: string,
  { answers, by }: { answers: Record<string, boolean>; by: string },
): Promise<{ ok: true; counts: boolean } | Declined> {
  const row = await caseOfEvent(books.db.sql, eventId);
  if (!row) return { ok: false, code: "not_found", message: `There is no case ${JSON.stringify(eventId)}.` };
  const draw = (await drawsOf(books)).find(({ type }) => type === row.type);
  if (!draw) return { ok: false, code: "invalid", message: `The ${row.type} flow has no gate to label.` };

  const gates = (books.config.flows.get(row.type)?.gates ?? []).map(({ name }) => name);
  if (
    Object.keys(answers).length !== gates.length ||
    gates.some((name) => typeof answers[name] !== "boolean")
  ) {
    return {
      ok: false,
      code: "invalid",
      message: `A label says true or false for each of: ${gates.join(", ")}.`,
    };
  }
  return { ok: true, counts: await saveLabel(books.db.sql, { caseId: row.id, answers, by }, draw) };
}
