import { randomUUID } from "node:crypto";
import type {
  AppliedModel,
  ChoiceRequest,
  Claim,
  ClaimedCase,
  ComparisonRequest,
  ConcurrencyLimit,
  FoundRecord,
  HistoryQuery,
  HoldResult,
  PartUse,
  PermitRequest,
  RecordQuery,
  StepHold,
  StepOnModel,
  StoredHistory,
  System,
  Tx,
} from "@worthit/cases";
import {
  appliedModels,
  appliedThresholds,
  claimCases,
  grantPermits,
  grouped,
  holdSteps,
  keepParts,
  learnedTokens,
  paceSteps,
  pausedTenants,
  queryRecords,
  type RunWrite,
  readHistories,
  readPolicy,
  recordComparisons,
  savePolicy,
  splitRequest,
  wakeForPermits,
  withOwnFlows,
  withRetries,
  writeChoices,
  writeComparisons,
  writeRuns,
} from "@worthit/cases";
import type { CascadeChoice, ExpectedTokens, Flow, Json, Policy } from "@worthit/flow";
import { fingerprintOf } from "@worthit/flow";
import type { Demand, QueueName } from "@worthit/ledger";
import { byTurn } from "@worthit/ledger";
import type { Clients } from "@worthit/providers";
import pLimit from "p-limit";
import { Isolation } from "./isolation.ts";

/** How many cases of top urgency a worker runs beyond its ordinary slots. */
export const RESERVED_SLOTS = 5;

export interface WorkerOptions {
  queue: QueueName;
  /** The most calls that may be in flight at once. */
  concurrency: number;
  /** The most cases that may be under way at once, apart from long and urgent ones. */
  slots: number;
  clients: Clients;
}

/** What all the runs of one worker share. Each of its writes is committed together with those of the other runs. */
export interface WorkerContext {
  id: string;
  queue: QueueName;
  system: System;
  clients: Clients;
  /** Set at shutdown, after which no new call begins. */
  stopping: boolean;
  inSlot<T>(call: () => Promise<T>): Promise<T>;
  /** The slots that are kept for top urgency. */
  inReservedSlot<T>(call: () => Promise<T>): Promise<T>;
  isolation: Isolation;
  /** This and `appliedModels` are read again with each group of claims. */
  pausedTenants: ReadonlySet<string>;
  appliedModels: AppliedModel[];
  /** The config's flows, and worthit's own. */
  flows: ReadonlyMap<string, Flow>;
  claim(claim: Claim): Promise<ClaimedCase | null>;
  hold(request: StepHold): Promise<HoldResult>;
  write(write: RunWrite): Promise<boolean>;
  history(query: HistoryQuery): Promise<StoredHistory>;
  record(ask: RecordQuery<Json>): Promise<FoundRecord<Json>>;
  policy(id: string): Promise<Policy>;
  choose(request: ChoiceRequest): Promise<CascadeChoice | null>;
  compare(request: ComparisonRequest): Promise<unknown>;
  learnedTokens(step: StepOnModel): Promise<ExpectedTokens>;
  /** Counts a step in the day's demand, and returns the bar that it must meet. */
  pace(step: Omit<Demand, "steps">): Promise<string>;
  permit(request: PermitRequest): Promise<boolean>;
  /** Wakes the cases that a permit is now free for. */
  passPermit(limit: ConcurrencyLimit): Promise<unknown>;
  /** Stores the parts of a request that other cases may share, and returns the rest for the journal. */
  keepRequest(caseRowId: number, request: object): Promise<object>;
}

const SHARED_PARTS = { most: 1000, knownForMs: 3_600_000 };

export function openWorkerContext(
  system: System,
  { queue, concurrency, slots, clients }: WorkerOptions,
  lines: { moved(): void; joined(): void },
): WorkerContext {
  const { db, config, retries } = system;
  const policies = new Map<string, Policy>();
  let latest: { applied: string; id: string } | undefined;

  /**
   * Re-reads the calibrated thresholds for each group of claims, so that `calibrate --apply` takes effect without a
   * restart.
   */
  async function newCasesPolicyId(): Promise<string> {
    const applied = await appliedThresholds(db.sql);
    if (latest?.applied === JSON.stringify(applied)) return latest.id;
    const policy = { ...config.policy, thresholds: { ...config.policy.thresholds, ...applied } };
    const id = fingerprintOf(policy);
    await savePolicy(db.sql, id, policy);
    policies.set(id, policy);
    latest = { applied: JSON.stringify(applied), id };
    return id;
  }

  const together = <Item, Result>(
    write: (tx: Tx, items: Item[]) => Promise<Result[]>,
    after?: (items: Item[], results: Result[]) => void,
  ) =>
    grouped(async (items: Item[]) => {
      const results = await db.transaction((tx) => write(tx, items), "once");
      after?.(items, results);
      return results;
    }, retries);

  const keepPart = together<PartUse, boolean>((tx, uses) => keepParts(tx.sql, uses));
  /** When each part that is known to be shared must be marked as used again. Until then it needs no write. */
  const sharedUntil = new Map<string, number>();

  const workerId = randomUUID();
  const context: WorkerContext = {
    id: workerId,
    pausedTenants: new Set(),
    appliedModels: [],
    flows: withOwnFlows(
      config,
      together(async (tx, compared) => {
        await recordComparisons(tx, compared, config);
        return compared.map(() => null);
      }),
    ),
    queue,
    system,
    clients,
    stopping: false,
    inSlot: pLimit(concurrency),
    inReservedSlot: pLimit(RESERVED_SLOTS),
    isolation: new Isolation(system, slots),
    claim: grouped(async (claims) => {
      const [policyId, paused, applied] = await Promise.all([
        newCasesPolicyId(),
        pausedTenants(db.sql, config.rules),
        appliedModels(db.sql),
      ]);
      context.appliedModels = applied;
      context.pausedTenants = paused;
      return claimCases(db.sql, claims, {
        policyId,
        workerId,
        inTurnOn: config.rules.tenants ? queue : undefined,
      });
    }, retries),
    hold: together<StepHold, HoldResult>(
      async (tx, requests) => {
        const inTurn = requests.toSorted(byTurn);
        const grants = await holdSteps(tx, inTurn, system.rules);
        const byRequest = new Map(inTurn.map((request, index) => [request, grants[index]]));
        return requests.map((request) => byRequest.get(request) ?? { kind: "fenced" });
      },
      // A case that is refused for good leaves its line without any settlement, so the cases behind it must be
      // looked at now.
      (_, grants) => grants.some(({ kind }) => kind === "exhausted") && lines.moved(),
    ),
    write: together<RunWrite, boolean>(
      (tx, writes) => writeRuns(tx, writes, system.rules),
      (writes) => {
        if (writes.some(({ settlement }) => settlement)) lines.moved();
        if (writes.some(({ progress }) => progress?.move?.to === "parked" && progress.move.on === "budget"))
          lines.joined();
      },
    ),
    history: grouped((queries) => readHistories(db.sql, queries), retries),
    record: grouped((asks) => queryRecords(db.sql, asks), retries),
    choose: together((tx, requests) => writeChoices(tx, requests, config)),
    compare: together((tx, requests) => writeComparisons(tx, requests, config)),
    learnedTokens: grouped((steps) => learnedTokens(db.sql, steps), retries),
    pace: together(async (tx, steps) =>
      Array(steps.length).fill(await paceSteps(tx.sql, steps, system.rules)),
    ),
    permit: together((tx, requests) => grantPermits(tx.sql, requests)),
    passPermit: together<ConcurrencyLimit, null>(async (tx, limits) => {
      await wakeForPermits(tx, [...new Map(limits.map((limit) => [limit.line, limit])).values()]);
      return limits.map(() => null);
    }),
    async keepRequest(caseRowId, request) {
      const { stored, parts } = splitRequest(request);
      for (const part of parts) {
        if ((sharedUntil.get(part.hash) ?? 0) > Date.now() || !(await keepPart({ ...part, caseRowId })))
          continue;
        if (sharedUntil.size >= SHARED_PARTS.most) sharedUntil.clear();
        sharedUntil.set(part.hash, Date.now() + SHARED_PARTS.knownForMs);
      }
      return stored;
    },
    async policy(id) {
      const policy = policies.get(id) ?? (await withRetries(() => readPolicy(db.sql, id), retries));
      policies.set(id, policy);
      return policy;
    },
  };
  return context;
}
