import {
  casesClosedBefore,
  deleteRecords,
  deleteRejections,
  eraseCases,
  forgetIdleSubjects,
  lockErasable,
  lockForErasure,
  nowIn,
  rejectionsBefore,
} from "@worthit/store";
import { later } from "../duration.ts";
import type { System } from "../system.ts";
import { CASES_A_WRITE } from "./erase.ts";
import { MOST_PURGED, purgeOutcomes, trimOutcomes } from "./streams.ts";

/** One turn of the sweep: erases what is past its retention, then tidies the stream. Says whether there is more. */
export async function sweepPersonalData(system: System): Promise<boolean> {
  const { retentionMs } = system.config;
  if (retentionMs !== null && (await eraseOld(system, retentionMs))) return true;
  return (await purgeOutcomes(system)) >= MOST_PURGED;
}

async function eraseOld(system: System, retentionMs: number): Promise<boolean> {
  const { db, config, log } = system;
  const before = later(await nowIn(db.sql), -retentionMs);
  const [caseIds, rejectionIds] = await Promise.all([
    casesClosedBefore(db.sql, before, CASES_A_WRITE),
    rejectionsBefore(db.sql, before, CASES_A_WRITE),
  ]);
  if (caseIds.length + rejectionIds.length === 0) return false;

  const onStreamSince = await trimOutcomes(system);
  const expiring = [...config.flows.values()].flatMap(({ type, recordsExpire }) =>
    recordsExpire ? type : [],
  );
  await db.transaction(async (tx) => {
    await lockForErasure(tx.sql);
    const cases = await lockErasable(tx.sql, caseIds);
    await eraseCases(tx, cases, onStreamSince);
    await deleteRecords(tx.sql, caseIds, expiring);
    await forgetIdleSubjects(
      tx.sql,
      cases.flatMap(({ subjectId }) => subjectId ?? []),
    );
    await deleteRejections(tx.sql, rejectionIds, onStreamSince);
  });
  log.info(
    { cases: caseIds.length, rejectedEvents: rejectionIds.length },
    "Erased what is past its retention",
  );
  return true;
}
