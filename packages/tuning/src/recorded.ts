import { type CaseRow, caseFrom, readPolicy, type StepRow, type Store } from "@worthit/cases";
import {
  contextOf,
  defaultsFrom,
  type Flow,
  type FlowContext,
  type FlowEvent,
  type Policy,
  parseData,
  policyOfTenant,
  type StepKind,
  type StepPosition,
  type StepResults,
} from "@worthit/flow";
import type { QueueName, Sql, WindowKey } from "@worthit/ledger";

type Facts =
  | "id"
  | "eventId"
  | "type"
  | "tenant"
  | "subject"
  | "subjectId"
  | "data"
  | "defaults"
  | "policyId"
  | "deferAsked";
type Standing =
  "receivedAt" | "deadlineAt" | "state" | "route" | "review" | "erasedAt" | "cutShort" | "files" | "urgency";

/**
 * A step without the long parts that replay makes again: the result of a note or an alert, and the question of a
 * decided step.
 */
export type RecordedStep = Pick<
  StepRow,
  "caseRowId" | "name" | "kind" | "fingerprint" | "position" | "detail" | "result"
>;

/** A ledger row. */
export interface LedgerEntry {
  caseRowId: number;
  step: string;
  kind: "call" | "presumed" | "correction" | "outcome";
  queue: QueueName | null;
  day: string;
  /** The model that was asked for, which is the one that was priced. */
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

/** Everything that is stored about a case: its row, its journal, its ledger rows and its label. */
export interface RecordedCase extends Pick<CaseRow, Facts | Standing> {
  label: Record<string, boolean> | null;
  sampled: boolean | null;
  steps: RecordedStep[];
  entries: LedgerEntry[];
}

const PAGE = { cases: 250, storedBytes: 2 * 1024 * 1024 };

/** In the order of their ids. */
export async function readRecorded(sql: Sql, ids: number[]): Promise<RecordedCase[]> {
  const [cases, steps, entries] = await Promise.all([
    sql<Omit<RecordedCase, "steps" | "entries">[]>`
      select c.id, event_id, type, c.tenant, s.name as subject, subject_id, data, defaults, policy_id, defer_asked, received_at,
             deadline_at, state, route, review, erased_at, cut_short, files, urgency, l.answers as label, l.sampled
      from worthit.cases c
      left join worthit.subjects s on s.id = c.subject_id left join worthit.labels l on l.case_id = c.id
      where c.id = any(${ids}::bigint[]) order by c.id`,
    sql<RecordedStep[]>`
      select case_id, name, kind, fingerprint, position,
             case when kind <> 'human' or result is null then detail end as detail,
             case when kind not in ('note', 'alert') then result end as result
      from worthit.steps
      where case_id = any(${ids}::bigint[]) order by case_id, position`,
    sql<LedgerEntry[]>`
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
  for (const step of steps) recorded.get(step.caseRowId)?.steps.push(step);
  for (const entry of entries) recorded.get(entry.caseRowId)?.entries.push(entry);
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

type Context = Omit<FlowContext, "step">;

/** A recorded case, ready to be played again. */
export interface Replayable {
  flow: Flow;
  event: FlowEvent<unknown>;
  context: Context;
}

/**
 * Makes a function that prepares a recorded case for replay, under the policy it started with, as changed by
 * `amend`. It returns a string to say why a case cannot be replayed.
 */
export function caseLoader(
  { config, db }: Store,
  amend: (policy: Policy) => Policy = (policy) => policy,
): (recorded: RecordedCase) => Promise<Replayable | string> {
  const contexts = new Map<string, { context: Context; hasTenants: boolean } | null>();

  async function contextFor(
    flow: Flow,
    policyId: string,
    tenant: string,
  ): Promise<{ context: Context; hasTenants: boolean } | null> {
    const policy = amend(await readPolicy(db.sql, policyId));
    return flow.settings?.safeParse(policyOfTenant(policy, tenant).settings).error
      ? null
      : { context: contextOf(flow, policy, tenant), hasTenants: Boolean(policy.tenants) };
  }

  return async ({
    eventId,
    type,
    tenant,
    subject,
    receivedAt,
    data,
    defaults,
    policyId,
    erasedAt,
    files,
  }) => {
    if (erasedAt) return "it has been erased";
    const flow = config.flows.get(type);
    if (!flow) return "its flow is not in the config";
    if (!policyId) return "it has not started";
    const parsed = parseData(flow, data, defaultsFrom(defaults));
    if (parsed.error) return "its flow no longer accepts its event";

    const key = `${type}/${policyId}/${tenant}`;
    if (!contexts.has(key)) contexts.set(key, await contextFor(flow, policyId, tenant));
    const { context, hasTenants } = contexts.get(key) ?? {};
    if (!context) return "its flow does not accept its settings";
    return {
      flow,
      context,
      event: {
        id: eventId,
        type,
        subject,
        tenant: hasTenants ? tenant : null,
        receivedAt,
        data: parsed.data,
        files: files ?? [],
      },
    };
  };
}

/** The journal's step of the same name that asked the same, wherever it stands. */
export const recordedStep = ({ steps }: RecordedCase, { step }: StepPosition): RecordedStep | undefined =>
  steps.find(({ name, fingerprint }) => name === step.name && fingerprint === step.fingerprint);

export function resultOf<Kind extends StepKind>(
  step: Pick<RecordedStep, "kind" | "result"> | undefined,
  kind: Kind,
): StepResults[Kind] | undefined {
  // A step's kind fixes the shape of its result.
  return step?.kind === kind && step.result ? (step.result as StepResults[Kind]) : undefined;
}
