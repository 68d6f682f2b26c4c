import { randomUUID } from "node:crypto";
import { dayOf } from "@worthit/ledger";
import type { Batches } from "@worthit/models";
import {
  batchesToPoll,
  deferAgain,
  deferredDueBefore,
  deferredSteps,
  finishNight,
  isNightDue,
  lockNight,
  nightWork,
  nowIn,
  openNight,
  persistently,
  startNight,
  startRound,
  type Tx,
} from "@worthit/store";
import { failed } from "../attempts.ts";
import type { Books } from "../books.ts";
import { later } from "../duration.ts";
import { throttledWarning } from "../log.ts";
import { type Loop, startLoop } from "../loop.ts";
import type { System } from "../system.ts";
import { collectBatch } from "./collect.ts";
import { postBatch } from "./post.ts";
import { missesDeadline, NIGHT_MARGIN_MS, nextNight } from "./schedule.ts";
import { endSteps, takeDeferred } from "./take.ts";

const PAGE = 1000;

/** Opens today's night now. Any nightly worker takes it from there. */
export function beginNight({ db, terms }: Books): Promise<void> {
  return db.transaction(async ({ sql }) => startNight(sql, dayOf(await nowIn(sql), terms.timeZone)));
}

/**
 * A nightly worker's part in the night. All its state is in Postgres, so any number can share a night, and any
 * can resume one. A night is due when a deferred case is, which also covers one that was missed.
 */
export function startNightShift(system: System, batches: Batches | null): Loop {
  const { db, log, persistence } = system;
  const warn = throttledWarning(log, "A batch could not be read, and will be tried again");

  return startLoop("The night", 500, log, async () => {
    if (!(await openNight(db.sql))) {
      if (!(await isNightDue(db.sql))) return false;
      await beginNight(system);
    }
    if (batches) {
      for (const batch of await batchesToPoll(db.sql)) await collectBatch(system, batches, batch).catch(warn);
    }
    const batchId = randomUUID();
    const took = await persistently(
      () => db.transaction((tx) => takeDeferred(tx, system, batchId, batches !== null)),
      persistence,
    );
    const more = took
      ? !batches || (await postBatch(system, batches, batchId))
      : await db.transaction((tx) => endRound(tx, system));
    await system.dispatcher.flushed();
    return more;
  });
}

/** When all is quiet, starts the next round, or else ends the night. Says whether there is more to do at once. */
async function endRound(tx: Tx, { config, terms, log }: System): Promise<boolean> {
  const night = await lockNight(tx.sql);
  const work = await nightWork(tx.sql);
  if (!night || work.untaken || work.batches > 0 || work.running) return false;
  if (night.funded) {
    await startRound(tx.sql);
    return true;
  }

  const next = nextNight(await nowIn(tx.sql), config.nightly.at, terms.timeZone);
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
