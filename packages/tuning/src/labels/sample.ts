import type { CaseRow, labels } from "@worthit/cases";
import {
  type Declined,
  declined,
  escapeText,
  inScope,
  markWrong,
  noSuchCase,
  nowIn,
  type Store,
  type TenantScope,
  unescapeText,
} from "@worthit/cases";
import type { Label } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { caseLoader, type RecordedCase, readRecorded, resultOf } from "../recorded.ts";
import { speaksAgainst } from "./gate-samples.ts";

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

export const gatedTypes = ({ config }: Store): string[] =>
  [...config.flows.values()].flatMap(({ type, gates }) => (gates?.length ? type : []));

export async function sampleStates(store: Store): Promise<SampleState[]> {
  return (await drawsOf(store)).map(({ type, labels, share }) => ({ type, labels, share }));
}

async function drawsOf(store: Store, scope?: TenantScope): Promise<Draw[]> {
  const { earlyShare, enough, share } = store.config.labels;
  const since = new Date((await nowIn(store.db.sql)).getTime() - FIRST_OFFER_MS);
  return Promise.all(
    gatedTypes(store).map(async (type) => {
      const span = await labelledSpan(store.db.sql, type, enough);
      return { ...span, scope, type, since, earlyShare, share: span.labels < enough ? earlyShare : share };
    }),
  );
}

/**
 * The drawn cases that have no label, but lie between labelled ones. Cases that labelling has not reached yet cause
 * no bias.
 */
export async function passedOver(store: Store, scope?: TenantScope): Promise<number[]> {
  const gaps = (await drawsOf(store, scope)).map((draw) =>
    unlabelledSample(store.db.sql, draw, { afterId: draw.firstId ?? 0, beforeId: draw.lastId ?? 0 }),
  );
  return (await Promise.all(gaps)).flat();
}

/** The oldest cases of the sample that have no label. Labelled in this order, none is passed over. */
export async function casesToLabel(store: Store, limit = 20, scope?: TenantScope): Promise<LabelRequest[]> {
  const found = await Promise.all(
    (await drawsOf(store, scope)).map((draw) => unlabelledIn(store, draw, limit)),
  );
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
      questions: (store.config.flows.get(type)?.gates ?? []).map(({ name, ask }) => ({ gate: name, ask })),
    }));
}

async function unlabelledIn(store: Store, draw: Draw, limit: number): Promise<RecordedCase[]> {
  const { sql } = store.db;
  const load = caseLoader(store);
  const found: RecordedCase[] = [];
  for (let afterId: number | undefined = 0; afterId !== undefined && found.length < limit; ) {
    const ids: number[] = await unlabelledSample(sql, draw, { afterId, limit });
    // A case that its flow can no longer read is skipped, or it would stay first in the list for ever.
    for (const recorded of await readRecorded(sql, ids))
      if (wasTriagedByJev(recorded) && typeof (await load(recorded)) !== "string") found.push(recorded);
    afterId = ids.at(-1);
  }
  return found;
}

const wasTriagedByJev = ({ steps }: RecordedCase): boolean =>
  steps.map((step) => resultOf(step, "triage")).some((triage) => triage?.ok && triage.calibrated);

/**
 * Stores yes or no for each gate of the case's flow. One that speaks against an automatic reply marks it wrong.
 * `counts` is false for a case that is not in the random sample, and `corrects` names whoever had labelled it before.
 */
export async function labelCase(
  store: Store,
  eventId: string,
  { answers, by }: { answers: Record<string, boolean>; by: string },
): Promise<({ ok: true } & Labelled) | Declined> {
  const row = await caseOfEvent(store.db.sql, eventId);
  if (!row) return noSuchCase(eventId);
  const draw = (await drawsOf(store)).find(({ type }) => type === row.type);
  if (!draw) return declined("invalid", `The ${row.type} flow has no gate to label.`);

  const gates = (store.config.flows.get(row.type)?.gates ?? []).map(({ name }) => name);
  if (
    Object.keys(answers).length !== gates.length ||
    gates.some((name) => typeof answers[name] !== "boolean")
  ) {
    return declined("invalid", `A label says true or false for each of: ${gates.join(", ")}.`);
  }
  const isWrong = store.config.flows
    .get(row.type)
    ?.gates?.some((gate) => speaksAgainst({ ...gate, shouldOpen: answers[gate.name] === true }, row.route));
  if (isWrong) await markWrong(store, eventId, by);
  return { ok: true, ...(await saveLabel(store.db.sql, { caseRowId: row.id, answers, by }, draw)) };
}

/** The first and last case among a flow's sampled labels. The ids are null while it has none. */
export interface LabelledSpan {
  labels: number;
  firstId: number | null;
  lastId: number | null;
  /** The last among its early labels. */
  lastEarlyId: number | null;
}

/**
 * Defines the random sample: the cases of this type whose random number is under the share, from `since` or from
 * the first labelled case. Cases from the early period stay drawn at the early share, so that a hard one cannot be
 * avoided by waiting.
 */
interface Draw extends LabelledSpan {
  scope: TenantScope;
  type: string;
  share: number;
  earlyShare: number;
  since: Date;
}

async function labelledSpan(sql: Sql, type: string, earlyLabels: number): Promise<LabelledSpan> {
  const [span] = await sql<[LabelledSpan]>`
    select count(*) as labels, min(id) as first_id, max(id) as last_id,
           max(id) filter (where nth <= ${earlyLabels}) as last_early_id
    from (select c.id, row_number() over (order by l.labelled_at, c.id) as nth
          from worthit.labels l join worthit.cases c on c.id = l.case_id where l.sampled and c.type = ${type}) labelled`;
  return span;
}

/**
 * A case's random number is a hash of its row id and the installation's random id. It is fixed before any answer is
 * known, and takes no work while the case runs.
 */
const drawn = (sql: Sql, { type, share, earlyShare, since, firstId, lastEarlyId }: Draw) => sql`
  c.type = ${type} and (c.received_at >= ${since} or c.id >= ${firstId ?? Number.MAX_SAFE_INTEGER})
  and ('x' || left(md5((select id from worthit.installation)::text || c.id), 8))::bit(32)::bigint
      < case when c.id <= ${lastEarlyId ?? 0} then ${earlyShare}::float8 else ${share}::float8 end * 2 ^ 32
  and exists (select from worthit.steps s where s.case_id = c.id and s.kind = 'triage' and s.result is not null)`;

/** The sample's cases that have no label yet, oldest first. */
async function unlabelledSample(
  sql: Sql,
  draw: Draw,
  { afterId, beforeId, limit }: { afterId: number; beforeId?: number; limit?: number },
): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select c.id from worthit.cases c
    where c.id > ${afterId} and c.id < ${beforeId ?? Number.MAX_SAFE_INTEGER} and ${drawn(sql, draw)}
      and ${inScope(sql, draw.scope)} and not exists (select from worthit.labels where case_id = c.id)
    order by c.id limit ${limit ?? null}`;
  return rows.map(({ id }) => id);
}

async function caseOfEvent(
  sql: Sql,
  eventId: string,
): Promise<Pick<CaseRow, "id" | "type" | "route"> | undefined> {
  const [row] = await sql<Pick<CaseRow, "id" | "type" | "route">[]>`
    select id, type, route from worthit.cases where event_id = ${escapeText(eventId)}`;
  return row;
}

interface Labelled {
  /** Whether the case was in the sample when it was first labelled. */
  counts: boolean;
  corrects?: string;
}

/** The new answers stand, and an earlier label is kept beside them with its author's name. */
async function saveLabel(
  sql: Sql,
  label: { caseRowId: number; answers: Record<string, boolean>; by: string },
  draw: Draw,
): Promise<Labelled> {
  const [{ sampled, corrects }] = await sql<[{ sampled: boolean; corrects: string | null }]>`
    insert into worthit.labels as l (case_id, answers, labelled_by, sampled)
    select c.id, ${JSON.stringify(label.answers)}::text::json, ${escapeText(label.by)}, ${drawn(sql, draw)}
    from worthit.cases c where c.id = ${label.caseRowId}
    on conflict (case_id) do update set answers = excluded.answers, labelled_by = excluded.labelled_by,
      earlier = l.earlier || jsonb_build_object('by', l.labelled_by, 'answers', l.answers)
    returning sampled, earlier -> -1 ->> 'by' as corrects`;
  return { counts: sampled, ...(corrects !== null && { corrects: unescapeText(corrects) }) };
}

/** Every label that a case has had, oldest first. The last one stands. */
export async function labelsOn(
  sql: Sql,
  caseRowId: number,
): Promise<{ by: string; answers: Record<string, boolean> }[]> {
  const [row] = await sql<
    (typeof labels.$inferSelect)[]
  >`select * from worthit.labels where case_id = ${caseRowId}`;
  const all = row ? [...row.earlier, { by: row.labelledBy, answers: row.answers }] : [];
  return all.map(({ by, answers }) => ({ by: unescapeText(by), answers }));
}
