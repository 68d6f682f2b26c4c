import type { QueueName, Sql, WindowKey } from "@worthit/ledger";
import { type CaseRow, caseFrom } from "../cases.ts";
import type { StepRow } from "../journal.ts";

type Facts = "id" | "eventId" | "type" | "subject" | "subjectId" | "data" | "policyId" | "deferAsked";
type Standing = "receivedAt" | "deadlineAt" | "state" | "route" | "review" | "erasedAt";

/** What is long, and replay makes anew, is left out: a note's or an alert's result, and a decided question. */
export type RecordedStep = Pick<
  StepRow,
  "caseId" | "name" | "kind" | "fingerprint" | "position" | "detail" | "result"
>;

/** A ledger row. */
export interface Entry {
  caseId: number;
  step: string;
  kind: "call" | "presumed" | "correction" | "outcome";
  queue: QueueName | null;
  day: string;
  /** As it was asked for, and so priced. */
  model: string | null;
  windows: WindowKey[] | null;
  batch: boolean;
  inputTokens: number;
  outputTokens: number;
  cacheWriteTokens: number;
  cacheReadTokens: number;
  costPicoUsd: string;
  heldPicoUsd: string | null;
  usdRate: string;
  operatorMinutes: number;
  savedMinutes: number;
  operatorPerHour: string | null;
}

/** All that the books have on a case. */
export interface RecordedCase extends Pick<CaseRow, Facts | Standing> {
  label: Record<string, boolean> | null;
  sampled: boolean | null;
  steps: RecordedStep[];
  entries: Entry[];
}

const PAGE = { cases: 250, storedBytes: 2 * 1024 * 1024 };

/** In the order of their ids. */
export async function readRecorded(sql: Sql, ids: number[]): Promise<RecordedCase[]> {
  const [cases, steps, entries] = await Promise.all([
    sql<Omit<RecordedCase, "steps" | "entries">[]>`
      select c.id, event_id, type, s.name as subject, subject_id, data, policy_id, defer_asked, received_at,
             deadline_at, state, route, review, erased_at, l.answers as label, l.sampled
      from worthit.cases c
      left join worthit.subjects s on s.id = c.subject_id left join worthit.labels l on l.case_id = c.id
      where c.id = any(${ids}::bigint[]) order by c.id`,
    sql<RecordedStep[]>`
      select case_id, name, kind, fingerprint, position,
             case when kind <> 'human' or result is null then detail end as detail,
             case when kind not in ('note', 'alert') then result end as result
      from worthit.steps
      where case_id = any(${ids}::bigint[]) order by case_id, position`,
    sql<Entry[]>`
      select l.case_id, l.step, kind, l.queue, l.day, h.model, h.windows, batch, input_tokens, output_tokens,
             cache_write_tokens, cache_read_tokens, round(cost_usd * 1e12) as cost_pico_usd,
             round(h.amount_usd * 1e12) as held_pico_usd, l.usd_rate, operator_minutes::float8,
             saved_minutes::float8, operator_per_hour
      from worthit.ledger l left join worthit.holds h on h.id = l.hold_id
      where l.case_id = any(${ids}::bigint[]) order by l.id`,
  ]);
  const recorded = new Map<number, RecordedCase>(
    cases.map((row) => [row.id, Object.assign(caseFrom(row), { steps: [], entries: [] })]),
  );
  for (const step of steps) recorded.get(step.caseId)?.steps.push(step);
  for (const entry of entries) recorded.get(entry.caseId)?.entries.push(entry);
  return [...recorded.values()];
}

/** Any number of cases, a page in memory at a time. */
export async function* eachRecorded(sql: Sql, ids: number[]): AsyncIterable<RecordedCase> {
  for (let at = 0; at < ids.length; at += PAGE.cases)
    yield* await readRecorded(sql, ids.slice(at, at + PAGE.cases));
}

/** The cases that arrived in a span of time, oldest first. Postgres reads each page while the last is in use. */
export async function* recordedPages(
  sql: Sql,
  { from, to }: { from?: Date; to?: Date },
): AsyncIterable<RecordedCase[]> {
  async function pageAfter(afterId: number): Promise<RecordedCase[]> {
    const rows = await sql<{ id: number }[]>`
      select id from (
        select id, sum(bytes) over (order by id) - bytes as bytes_before from (
          select id, pg_column_size(data) as bytes from worthit.cases
          where id > ${afterId} and received_at >= coalesce(${from ?? null}::timestamptz, '-infinity')
            and received_at < coalesce(${to ?? null}::timestamptz, 'infinity')
          order by id limit ${PAGE.cases}
        ) page
      ) sized where bytes_before < ${PAGE.storedBytes}`;
    return readRecorded(
      sql,
      rows.map(({ id }) => id),
    );
  }

  let page = await pageAfter(0);
  for (let last = page.at(-1); last; last = page.at(-1)) {
    const next = pageAfter(last.id);
    // Awaited below. Until then, a failure must not count as unhandled.
    next.catch(() => {});
    yield page;
    page = await next;
  }
}

/** The latest cases of a flow that finished a step of this name. */
export async function casesWithStep(sql: Sql, type: string, step: string, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases c
    where type = ${type}
      and exists (select from worthit.steps s where (s.case_id, s.name) = (c.id, ${step}) and result is not null)
    order by id desc limit ${limit}`;
  return rows.map(({ id }) => id);
}

/** What cases that arrived before a time have spent in each window, from a day on. */
export function spentByEarlierCases(
  sql: Sql,
  before: Date,
  fromDay: string,
): Promise<{ key: WindowKey; picoUsd: string }[]> {
  return sql<{ key: WindowKey; picoUsd: string }[]>`
    select key, round(sum(l.cost_usd) * 1e12) as pico_usd
    from worthit.ledger l join worthit.holds h on h.id = l.hold_id join worthit.cases c on c.id = l.case_id,
         unnest(h.windows) as key
    where l.day >= ${fromDay}::text::date and c.received_at < ${before} group by key`.execute();
}
