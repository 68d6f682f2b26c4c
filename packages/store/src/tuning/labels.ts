import type { Sql } from "@worthit/ledger";
import { escapeText } from "../schema/columns.ts";

/** The cases that a flow's sampled labels reach from and to. Null while it has none. */
export interface LabelledSpan {
  labels: number;
  firstId: number | null;
  lastId: number | null;
  /** The last among its early labels. */
  lastEarlyId: number | null;
}

/**
 * Which cases are in the sample: those of this type whose lot is under the share, from `since` or from the first
 * labelled one. Those that the early labels passed over stay drawn at the early share, so that none can be waited out.
 */
export interface Draw extends LabelledSpan {
  type: string;
  share: number;
  earlyShare: number;
  since: Date;
}

export async function labelledSpan(sql: Sql, type: string, earlyLabels: number): Promise<LabelledSpan> {
  const [span] = await sql<[LabelledSpan]>`
    select count(*) as labels, min(id) as first_id, max(id) as last_id,
           max(id) filter (where nth <= ${earlyLabels}) as last_early_id
    from (select c.id, row_number() over (order by l.labelled_at, c.id) as nth
          from worthit.labels l join worthit.cases c on c.id = l.case_id where l.sampled and c.type = ${type}) labelled`;
  return span;
}

/**
 * A case's lot is a hash of its number and the installation's random id. It is fixed before any answer is
 * known, and takes no work while the case runs.
 */
const drawn = (sql: Sql, { type, share, earlyShare, since, firstId, lastEarlyId }: Draw) => sql`
  c.type = ${type} and (c.received_at >= ${since} or c.id >= ${firstId ?? Number.MAX_SAFE_INTEGER})
  and ('x' || left(md5((select id from worthit.installation)::text || c.id), 8))::bit(32)::bigint
      < case when c.id <= ${lastEarlyId ?? 0} then ${earlyShare}::float8 else ${share}::float8 end * 2 ^ 32
  and exists (select from worthit.steps s where s.case_id = c.id and s.kind = 'triage' and s.result is not null)`;

/** The sample's cases that have no label yet, oldest first. */
export async function unlabelledSample(
  sql: Sql,
  draw: Draw,
  { afterId, beforeId, limit }: { afterId: number; beforeId?: number; limit?: number },
): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select c.id from worthit.cases c
    where c.id > ${afterId} and c.id < ${beforeId ?? Number.MAX_SAFE_INTEGER} and ${drawn(sql, draw)}
      and not exists (select from worthit.labels where case_id = c.id)
    order by c.id limit ${limit ?? null}`;
  return rows.map(({ id }) => id);
}

export async function caseOfEvent(
  sql: Sql,
  eventId: string,
): Promise<{ id: number; type: string } | undefined> {
  const [row] = await sql<{ id: number; type: string }[]>`
    select id, type from worthit.cases where event_id = ${escapeText(eventId)}`;
  return row;
}

/** Replaces an earlier label's answers. Says whether the case was in the sample when it was first labelled. */
export async function saveLabel(
  sql: Sql,
  label: { caseId: number; answers: Record<string, boolean>; by: string },
  draw: Draw,
): Promise<boolean> {
  const [{ sampled }] = await sql<[{ sampled: boolean }]>`
    insert into worthit.labels (case_id, answers, labelled_by, sampled)
    select c.id, ${JSON.stringify(label.answers)}::text::json, ${escapeText(label.by)}, ${drawn(sql, draw)}
    from worthit.cases c where c.id = ${label.caseId}
    on conflict (case_id) do update
    set answers = excluded.answers, labelled_by = excluded.labelled_by
    returning sampled`;
  return sampled;
}

/** Cases of these types that have a label, or have asked for a decision at the named step. Oldest first. */
export async function labelledCases(
  sql: Sql,
  { types, since, decidedAt }: { types: string[]; since: Date; decidedAt: string },
): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases c
    where type = any(${types}::text[]) and received_at >= ${since}
      and id in (select case_id from worthit.labels
                 union select case_id from worthit.steps where kind = 'human' and name = ${decidedAt})
    order by id`;
  return rows.map(({ id }) => id);
}
