import {
  describeClosure,
  leftByNight,
  liveWorkers,
  nightWork,
  openNight,
  readProviders,
} from "@worthit/store";
import type { Books } from "../books.ts";

export interface NightStatus {
  /** The local date of the night that is open, if one is. */
  night: string | null;
  batches: number;
  workers: number;
  /** Why the night cannot go on until someone acts, if it cannot. */
  stuck: string | null;
  /** What is still deferred. */
  left: { steps: number; why: string }[];
}

export async function nightStatus({ db }: Books): Promise<NightStatus> {
  const night = await openNight(db.sql);
  const [work, workers, left, providers] = await Promise.all([
    nightWork(db.sql),
    liveWorkers(db.sql),
    leftByNight(db.sql),
    readProviders(db.sql),
  ]);
  const claude = providers.find(({ name }) => name === "claude");
  const passing = claude?.closedFor === "rate_limited" && claude.failedProbes < 5;
  const idle = work.untaken && work.batches === 0 && !work.running;
  const stuck = night && idle && claude?.closedFor && !passing ? describeClosure(claude) : null;
  return {
    night: night?.day ?? null,
    batches: work.batches,
    workers: workers.nightly,
    stuck,
    left: left.map(({ steps, why }) => ({ steps, why: why ?? stuck ?? "The night has not taken it yet." })),
  };
}
