import type { CascadeChoice, Comparison, SampleRef } from "@worthit/flow";
import { later, toMs } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { NIGHT_MARGIN_MS, nextNight, recordset } from "@worthit/ledger";
import type { Config } from "../config.ts";
import { openCases } from "../intake/open-cases.ts";
import type { NewCase } from "../intake/parse-event.ts";
import { alertOf, emit } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { nowIn } from "../postgres/database.ts";
import { LOCKS } from "../postgres/locks.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { cascades, samples } from "../postgres/schema/savings.ts";
import type { Standing } from "./evidence.ts";
import { afterSample, lotShare, noEvidence, reaches } from "./evidence.ts";

export type Cascade = typeof cascades.$inferSelect;

type Key = Pick<Cascade, "flow" | "step" | "question" | "cheapModel" | "strongModel" | "agreement">;

/** Whoever changes a cascade or its samples takes this lock first, after any cases' locks. */
export async function lockCascades(sql: Sql): Promise<void> {
  await sql`select pg_advisory_xact_lock(${LOCKS.cascades})`;
}

/** The audits of a case drawn today are due tonight. They are overdue once a second night has had its time too. */
export function isSuspended(
  { waitingSince }: Pick<Cascade, "waitingSince">,
  now: Date,
  { nightly, rules }: Config,
): boolean {
  if (!waitingSince || now.getTime() - waitingSince.getTime() < toMs("1d")) return false;
  const first = nextNight(waitingSince, nightly.at, rules.timeZone);
  return now >= later(nextNight(first, nightly.at, rules.timeZone), NIGHT_MARGIN_MS);
}

export async function startCascade(
  sql: Sql,
  key: Key & Partial<Pick<Cascade, "applied" | "evidence">>,
): Promise<Cascade> {
  const { flow, step, question, cheapModel, strongModel, agreement, applied, evidence = noEvidence() } = key;
  const [row] = await sql<[Cascade]>`
    insert into worthit.cascades (kind, flow, step, question, cheap_model, strong_model, agreement, evidence, history, threshold, applied, drawn_until)
    values (${applied ? "applied" : "classify"}, ${flow}, ${step}, ${question}, ${cheapModel}, ${strongModel}, ${agreement},
      ${JSON.stringify(evidence)}::text::json, '[]', ${applied ? 0 : null}, ${applied ? JSON.stringify(applied) : null}::text::json,
      (select coalesce(max(id), 0) from worthit.ledger))
    returning *`;
  return row;
}

/** Ends a cascade, and forgets its samples. A classify step starts another with its next case. */
export async function endCascade({ sql }: Tx, { id }: Pick<Cascade, "id">, why: string): Promise<void> {
  await sql`
    with dropped as (delete from worthit.samples where cascade_id = ${id})
    update worthit.cascades set ended_at = worthit.now(), ended_because = ${escapeText(why)}, waiting_since = null
    where id = ${id} and ended_at is null`;
}

/** Ends a cascade whose guarantee no longer holds, and tells the operators if its cheap model was in use. */
export async function takeBack(
  tx: Tx,
  cascade: Pick<Cascade, "id" | "kind" | "flow" | "step" | "cheapModel" | "threshold">,
  why: string,
): Promise<void> {
  const { id, kind, flow, step, cheapModel, threshold } = cascade;
  await endCascade(tx, cascade, why);
  if (threshold === null) return;
  const next = kind === "classify" ? "Samples start afresh." : 'Run "worthit try" to measure it again.';
  await emit(tx, [
    alertOf("saving_taken_back", `${cheapModel} no longer answers ${flow}/${step}. ${why} ${next}`, `${id}`),
  ]);
}

/** The live cascade for a classify step as it is asked now. Starting one takes back those that it replaces. */
async function cascadeFor(tx: Tx, key: Key): Promise<Cascade> {
  const live = await tx.sql<Cascade[]>`
    select * from worthit.cascades where (flow, step) = (${key.flow}, ${key.step}) and kind = 'classify' and ended_at is null
      and (question = ${key.question} or threshold is not null)`;
  const found = live.find((row) => changeFrom(row, key) === null);
  if (found) return found;
  for (const row of live) if (row.threshold !== null) await takeBack(tx, row, changeFrom(row, key) ?? "");
  return startCascade(tx.sql, key);
}

function changeFrom(old: Key, now: Key): string | null {
  if (old.question !== now.question) return "The question has changed.";
  if (old.cheapModel !== now.cheapModel) return `The cheap model is now ${now.cheapModel}.`;
  if (old.strongModel !== now.strongModel) return `The strong model is now ${now.strongModel}.`;
  return old.agreement === now.agreement ? null : `The agreement that is asked for is now ${now.agreement}.`;
}

/** A classify step whose cheap model has answered. `auditOf` makes the audit that its case would get. */
export interface CascadeCase {
  key: Key;
  caseRowId: number;
  confidence: number;
  auditOf(sample: SampleRef): NewCase;
}

/** Chooses whose answer each case takes, and draws the samples. The transaction must have excluded erasure. */
export async function chooseAnswers(tx: Tx, asked: CascadeCase[], config: Config): Promise<CascadeChoice[]> {
  const [, now] = await Promise.all([lockCascades(tx.sql), nowIn(tx.sql)]);
  const live = new Map<string, Cascade>();
  const drawn: Drawn[] = [];
  const choices: CascadeChoice[] = [];

  for (const { key, caseRowId, confidence, auditOf } of asked) {
    const cascade = live.get(JSON.stringify(key)) ?? (await cascadeFor(tx, key));
    live.set(JSON.stringify(key), cascade);
    const { id: cascadeId, threshold, evidence } = cascade;
    const why =
      threshold === null
        ? "no_threshold"
        : isSuspended(cascade, now, config)
          ? "suspended"
          : reaches(confidence, threshold)
            ? "sure"
            : "unsure";
    const by = why === "sure" ? "cheap" : "strong";
    cascade.cases += 1;
    cascade.cheapAnswers += Number(by === "cheap");

    const sample =
      threshold === null || Math.random() < lotShare(cascade.cases)
        ? { cascadeId, nth: cascade.cases }
        : undefined;
    if (sample)
      drawn.push({ ...sample, confidence, caseRowId, audit: by === "cheap" ? auditOf(sample) : undefined });
    choices.push({ by, why, confidence, threshold, samples: evidence.samples, sample });
  }

  await addSamples(tx, drawn);
  for (const { id, cases, cheapAnswers } of live.values())
    await tx.sql`update worthit.cascades set cases = ${cases}, cheap_answers = ${cheapAnswers} where id = ${id}`;
  return choices;
}

export interface Drawn extends SampleRef {
  confidence: number;
  caseRowId: number;
  /** The case that is to ask the strong model, unless the sampled case does so itself or the sample needs no answer. */
  audit?: NewCase | undefined;
  agrees?: boolean;
}

/** Stores samples, and opens their audits. Given again with an audit, a sample that has no answer waits for that instead. */
export async function addSamples(tx: Tx, drawn: Drawn[]): Promise<void> {
  if (drawn.length === 0) return;
  await openCases(
    tx,
    drawn.flatMap(({ audit }) => audit ?? []),
  );
  const rows = drawn.map(({ cascadeId, nth, confidence, caseRowId, audit, agrees }) => ({
    cascade_id: cascadeId,
    nth,
    confidence,
    agrees,
    case_id: caseRowId,
    audit: audit?.eventId,
  }));
  await tx.sql`
    with added as (
      insert into worthit.samples (cascade_id, nth, confidence, agrees, case_id)
      select cascade_id, nth, confidence, agrees, coalesce((select id from worthit.cases where event_id = audit), case_id)
      from json_to_recordset(${recordset(rows)}::text::json)
        as r(cascade_id bigint, nth bigint, confidence float8, agrees boolean, case_id bigint, audit text)
      where exists (select from worthit.cascades where id = cascade_id and ended_at is null)
      on conflict (cascade_id, nth) do update set case_id = excluded.case_id
      returning cascade_id
    )
    update worthit.cascades set waiting_since = worthit.now() where id in (select cascade_id from added) and waiting_since is null`;
}

/** Stores whether the two models agreed, and counts whatever samples that lets be counted. Safe to repeat. */
export async function recordComparisons(
  tx: Tx,
  compared: (SampleRef & Comparison)[],
  config: Config,
): Promise<void> {
  await lockCascades(tx.sql);
  const rows = compared.map(({ cascadeId, nth, agrees }) => ({ cascade_id: cascadeId, nth, agrees }));
  await tx.sql`
    update worthit.samples s set agrees = r.agrees
    from json_to_recordset(${recordset(rows)}::text::json) as r(cascade_id bigint, nth bigint, agrees boolean)
    where (s.cascade_id, s.nth) = (r.cascade_id, r.nth) and s.agrees is null`;
  for (const id of new Set(compared.map(({ cascadeId }) => cascadeId))) {
    const versions = compared.flatMap(({ cascadeId, model }) => (cascadeId === id && model) || []);
    await countSamples(tx, id, config, versions);
  }
}

const SAMPLES_PER_COUNT = 2000;

type Sample = typeof samples.$inferSelect & { isLost: boolean; isAudited: boolean };

/**
 * Counts a cascade's samples in the order of their drawing, up to the first whose answer is still to come. Counting them as
 * they arrive would bias the test, since the sure cases' answers come last. One whose answer will never come is a disagreement.
 */
export async function countSamples(
  tx: Tx,
  id: number,
  config: Config,
  strongVersions: string[] = [],
): Promise<void> {
  const { sql } = tx;
  const [[cascade], waiting, now] = await Promise.all([
    sql<Cascade[]>`select * from worthit.cascades where id = ${id} and ended_at is null`.execute(),
    sql<Sample[]>`
      select s.*, state = 'done' as is_lost, sample_of is not null as is_audited
      from (select * from worthit.samples where cascade_id = ${id} order by nth limit ${SAMPLES_PER_COUNT}) s
      join worthit.cases c on c.id = case_id order by nth`.execute(),
    nowIn(sql),
  ]);
  if (!cascade) return;

  const strongVersion = cascade.strongVersion ?? strongVersions[0] ?? null;
  const otherVersion = strongVersions.find((version) => version !== strongVersion);
  if (otherVersion) return takeBack(tx, cascade, `The strong model is now ${otherVersion}.`);

  // A case that is stuck on its way to the strong model must not suspend the cascade for all the others.
  const isStuck = ({ isAudited, drawnAt }: Sample): boolean =>
    !isAudited && isSuspended({ waitingSince: drawnAt }, now, config);
  const next = waiting.find((sample) => sample.agrees === null && !sample.isLost && !isStuck(sample));
  const ready = next ? waiting.slice(0, waiting.indexOf(next)) : waiting;

  let standing: Standing = cascade;
  for (const { confidence, agrees } of ready) {
    const after = afterSample(standing, { confidence, agrees: agrees === true }, cascade.agreement);
    standing = after;
    if (after.isContradicted)
      return takeBack(tx, cascade, `Recent samples agree less often than ${cascade.agreement}.`);
  }

  const { evidence, threshold } = standing;
  const change =
    threshold !== null && threshold !== cascade.threshold
      ? [{ at: now.toISOString(), cases: cascade.cases, threshold }]
      : [];
  await sql`delete from worthit.samples where cascade_id = ${id} and nth <= ${ready.at(-1)?.nth ?? 0}`;
  await sql`
    update worthit.cascades set evidence = ${JSON.stringify(evidence)}::text::json, threshold = ${threshold}, strong_version = ${strongVersion},
      history = ${JSON.stringify([...cascade.history.filter(({ cases }) => cases !== change[0]?.cases), ...change])}::text::json,
      waiting_since = (select drawn_at from worthit.samples where cascade_id = ${id} order by nth limit 1)
    where id = ${id}`;
}
