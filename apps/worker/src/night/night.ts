import { randomUUID } from "node:crypto";
import {
  beginNight,
  type Job,
  type Loop,
  lockNight,
  nightWork,
  nowIn,
  openNight,
  type System,
  startLoop,
  type Tx,
  throttledWarning,
  transactionWithRetries,
} from "@worthit/cases";
import { failed, later } from "@worthit/flow";
import { missesDeadline, NIGHT_MARGIN_MS, nextNight, type Sql } from "@worthit/ledger";
import type { Batching } from "@worthit/providers";
import { batchesOfNight } from "./batches.ts";
import { batchesToPoll, collectBatch } from "./collect.ts";
import { deferredSteps, endSteps, recallChangedQuestions } from "./deferrals.ts";
import { postBatch, takeDeferred } from "./submit.ts";

const PAGE = 1000;

/**
 * A nightly worker's part in the night. All its state is in Postgres, so any number of workers can share a night,
 * and any can resume one. A night is due when a deferred case is, which also catches up on a night that was missed.
 */
export function startNightLoop(system: System, batching: Batching | null): Loop {
  const { db, log } = system;
  const warn = throttledWarning(log, "A batch could not be read, and will be tried again");

  let isReviewed = false;

  return startLoop("The night", 500, log, async () => {
    if (!isReviewed) await recallChangedQuestions(system);
    isReviewed = true;
    if (batching) {
      for (const batch of await batchesToPoll(db.sql))
        await collectBatch(system, batching.batches, batch).catch(warn);
    }
    if (!(await openNight(db.sql))) {
      if (!(await isNightDue(db.sql))) return false;
      await beginNight(system);
    }
    const batchId = randomUUID();
    const took = await transactionWithRetries(system, (tx) =>
      takeDeferred(tx, system, batchId, batching?.provider),
    );
    const more = took
      ? !batching || (await postBatch(system, batching, batchId))
      : await db.transaction((tx) => endNight(tx, system));
    await system.dispatcher.flushed();
    return more;
  });
}

/**
 * Ends the night once nothing is under way, and no batch has freed money that is still to be offered.
 * Returns whether there is more to do at once.
 */
async function endNight(tx: Tx, { config, rules, log }: System): Promise<boolean> {
  const night = await lockNight(tx.sql);
  const work = await nightWork(tx.sql);
  if (!night || work.untaken || work.batches > 0 || work.running) return false;
  if ((await batchesOfNight(tx.sql, night.day)).ended > night.endedBatches) return true;

  const next = nextNight(await nowIn(tx.sql), config.nightly.at, rules.timeZone);
  const late = await deferredSteps(
    tx.sql,
    await deferredDueBefore(tx.sql, later(next, NIGHT_MARGIN_MS), PAGE),
  );
  const failure = failed("past_deadline", `Tonight had no room for it. ${missesDeadline(next)}`);
  await endSteps(
    tx,
    late.map((step) => [step, failure]),
  );
  if (late.length > 0 || (await deferAgain(tx, next, PAGE)) > 0) return true;

  await finishNight(tx.sql);
  log.info({ night: night.day }, "The night is over");
  return false;
}

async function isNightDue(sql: Sql): Promise<boolean> {
  const due =
    await sql`select from worthit.cases where state = 'deferred' and wake_at <= worthit.now() limit 1`;
  return due.length > 0;
}

async function finishNight(sql: Sql): Promise<void> {
  await sql`update worthit.nights set finished_at = worthit.now() where finished_at is null`;
}

/** Deferred cases whose deadline comes before the given time. */
async function deferredDueBefore(sql: Sql, time: Date, limit: number): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases where state = 'deferred' and deadline_at < ${time}
    order by id limit ${limit} for no key update`;
  return rows.map(({ id }) => id);
}

/** Gives each deferred case that is still due a new job for the next night. Returns how many there were. */
async function deferAgain(tx: Tx, until: Date, limit: number): Promise<number> {
  const jobs = await tx.sql<Job[]>`
    with due as (
      select id from worthit.cases where state = 'deferred' and wake_at <= worthit.now()
      order by id limit ${limit} for no key update
    )
    update worthit.cases c set job_id = gen_random_uuid(), wake_at = ${until}, moved_at = worthit.now()
    from due join worthit.deferrals d on d.case_id = due.id where c.id = due.id
    returning c.job_id as id, c.id as case_id, c.queue, c.urgency, c.type || ' (' || d.reason || ')' as name,
              (1000 * extract(epoch from c.wake_at - worthit.now()))::bigint as delay_ms`;
  tx.jobs.push(...jobs);
  return jobs.length;
}
