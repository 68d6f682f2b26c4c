import type { Label } from "@worthit/engine";
import type { Books, Declined } from "@worthit/engine/runtime";
import {
  caseOfEvent,
  type Draw,
  labelledSpan,
  nowIn,
  type RecordedCase,
  readRecorded,
  saveLabel,
  unlabelledSample,
} from "@worthit/store";
import { resultOf, stager } from "../replaying.ts";

/** A case that waits for a quick label. It leaves out the model's answers and the route, which would sway it. */
export interface LabelRequest {
  /** The event's id. */
  id: string;
  type: string;
  subject: string | null;
  receivedAt: string;
  data: unknown;
  questions: { gate: string; ask: Label }[];
}

export interface SampleState {
  type: string;
  labels: number;
  /** The share of this flow's triaged cases that is drawn now. */
  share: number;
}

/** How far back the sample begins. */
const FIRST_OFFER_MS = 30 * 86_400_000;

export const gatedTypes = ({ config }: Books): string[] =>
  [...config.flows.values()].flatMap(({ type, gates }) => (gates?.length ? type : []));

export async function sampleStates(books: Books): Promise<SampleState[]> {
  return (await drawsOf(books)).map(({ type, labels, share }) => ({ type, labels, share }));
}

async function drawsOf(books: Books): Promise<Draw[]> {
  const { earlyShare, enough, share } = books.config.labels;
  const since = new Date((await nowIn(books.db.sql)).getTime() - FIRST_OFFER_MS);
  return Promise.all(
    gatedTypes(books).map(async (type) => {
      const span = await labelledSpan(books.db.sql, type, enough);
      return { ...span, type, since, earlyShare, share: span.labels < enough ? earlyShare : share };
    }),
  );
}

/** Drawn cases with no label, between labelled ones. Those that labelling has not reached yet bias nothing. */
export async function passedOver(books: Books): Promise<number[]> {
  const gaps = (await drawsOf(books)).map((draw) =>
    unlabelledSample(books.db.sql, draw, { afterId: draw.firstId ?? 0, beforeId: draw.lastId ?? 0 }),
  );
  return (await Promise.all(gaps)).flat();
}

/** The oldest cases of the sample that have no label. Labelled in this order, none is passed over. */
export async function casesToLabel(books: Books, limit = 20): Promise<LabelRequest[]> {
  const found = await Promise.all((await drawsOf(books)).map((draw) => unlabelledIn(books, draw, limit)));
  return found
    .flat()
    .sort((a, b) => a.id - b.id)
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

async function unlabelledIn(books: Books, draw: Draw, limit: number): Promise<RecordedCase[]> {
  const { sql } = books.db;
  const stage = stager(books);
  const found: RecordedCase[] = [];
  for (let afterId: number | undefined = 0; afterId !== undefined && found.length < limit; ) {
    const ids: number[] = await unlabelledSample(sql, draw, { afterId, limit });
    // One that its flow can no longer read would stand at the head of the line for good.
    for (const recorded of await readRecorded(sql, ids))
      if (wasTriagedByJev(recorded) && typeof (await stage(recorded)) !== "string") found.push(recorded);
    afterId = ids.at(-1);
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
