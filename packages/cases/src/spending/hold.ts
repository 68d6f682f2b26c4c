import { dayOf } from "@worthit/flow";
import {
  type BudgetRules,
  type GrantResult,
  type HoldRequest,
  parseWindow,
  type Sql,
  settingOf,
  takeHolds,
  toUsd,
} from "@worthit/ledger";
import type { ProviderName } from "@worthit/providers";
import { type FirstClaim, storeFirstClaims } from "../claims.ts";
import { type StepWrite, writeSteps } from "../journal.ts";
import { hasCase, isOwnType, type LockedCase, lockCases, TRIAL_TYPE } from "../lifecycle.ts";
import { alertOf, emit } from "../outbox.ts";
import { nowIn, type Tx } from "../postgres/database.ts";
import { linesAt, savePlaces } from "./lines.ts";
import { lockUnavailableProviders, mayProbe, type ProviderRow, saveProvider } from "./provider-health.ts";
import { lockRates } from "./request-rate.ts";

/** A step stops after this many attempts that may have been billed and gave no answer. */
export const MAX_UNKNOWN_ATTEMPTS = 2;

export interface StepHold extends HoldRequest {
  epoch: number;
  fingerprint: string;
  provider: ProviderName;
  circuit?: string | undefined;
  /** Earlier steps of the run, journalled on the way so that they need no commit of their own. */
  journal?: StepWrite[];
  /** Set by a first run that has not written yet. */
  claim?: FirstClaim | undefined;
}

export type HoldResult =
  | GrantResult
  /** The case has been claimed or moved since, or the step has its result. */
  | { kind: "fenced" }
  /** An earlier run's call for this step is still under way. */
  | { kind: "in_flight" }
  | { kind: "too_many_unknowns" }
  /** The provider's request rate allows no further call yet. */
  | { kind: "over_request_rate" }
  | { kind: "provider_unavailable"; provider: ProviderRow }
  /** The process is shutting down, and starts no new call. */
  | { kind: "stopping" };

interface EarlierHolds {
  /** This very request was granted before, and the reply was lost. */
  repeated: boolean;
  answered: boolean;
  inFlight: boolean;
  unknowns: number;
}

const BATCH_PROBE_MS = 5 * 60_000;

/** Grants holds, in the order given, to the steps that may still make a call. Safe to repeat. */
export async function holdSteps(tx: Tx, asked: StepHold[], rules: BudgetRules): Promise<HoldResult[]> {
  const { sql } = tx;
  const [cases, histories, unavailable, now] = await Promise.all([
    lockCases(
      sql,
      asked.map(({ caseRowId }) => caseRowId),
    ),
    earlierHoldsOf(sql, asked),
    lockUnavailableProviders(sql),
    nowIn(sql),
  ]);
  const requests = asked.map((request) => withOwnBudgets(request, cases.get(request.caseRowId), rules));
  const current = requests.filter((request) => isCurrent(request, cases.get(request.caseRowId)));
  const journal = current.flatMap((request) => request.journal ?? []);

  const grants = new Map<StepHold, HoldResult>();
  const probes = new Map<ProviderName, StepHold>();
  for (const request of requests) {
    const settled = settledAlready(request, cases.get(request.caseRowId), histories.get(request.id));
    const provider = unavailable.get(request.provider) ?? unavailable.get(request.circuit ?? "");
    if (settled) grants.set(request, settled);
    else if (provider && mayProbe(provider, now) && !probes.has(provider.name))
      probes.set(provider.name, request);
    else if (provider) grants.set(request, { kind: "provider_unavailable", provider });
  }

  // A batch counts as one request under a separate limit, so only single calls draw on the request rate.
  const callers = requests.filter((request) => !grants.has(request) && "workerId" in request.owner);
  const rates = await lockRates(sql, callers, rules, now);
  for (const request of rates.waiting) grants.set(request, { kind: "over_request_rate" });

  const bidders = requests.filter((request) => !grants.has(request));
  const day = dayOf(now, rules.timeZone);
  const formerDays = rules.formerDays?.flatMap((former) => (former.endsAt > now ? former.day : []));
  const [, , results] = await Promise.all([
    storeFirstClaims(
      sql,
      current.flatMap(({ claim }) => claim ?? []),
    ),
    writeSteps(sql, journal),
    takeHolds(sql, bidders, { rules, day, formerDays, linesAt: (windows) => linesAt(sql, windows) }),
  ]);
  const places = bidders.flatMap((request, index) => {
    const result = results[index] ?? { kind: "fenced" };
    grants.set(request, result);
    const window = result.kind === "wait" && "workerId" in request.owner ? result.window : null;
    return window === cases.get(request.caseRowId)?.lineWindow ? [] : [{ ...request, window }];
  });
  await savePlaces(sql, places);
  await alertOnSpentTenants(tx, results);
  await rates.take(callers.filter((request) => grants.get(request)?.kind === "granted"));

  for (const [name, probe] of probes) {
    const provider = unavailable.get(name);
    if (!provider || grants.get(probe)?.kind !== "granted") continue;
    // If the probe's worker dies, another may probe once its hold has run out.
    const retryAt = new Date(now.getTime() + ("lifeMs" in probe.owner ? probe.owner.lifeMs : BATCH_PROBE_MS));
    await saveProvider(sql, { ...provider, probeHoldId: probe.id, retryAt });
  }
  return requests.map((request) => grants.get(request) ?? { kind: "fenced" });
}

/** Adds the budget of the case's tenant or trial. The calls of worthit's own cases count against no tenant's. */
function withOwnBudgets(request: StepHold, row: LockedCase | undefined, rules: BudgetRules): StepHold {
  if (row?.type === TRIAL_TYPE && row.tag) return { ...request, trial: row.tag };
  if (!rules.tenants || !row || isOwnType(row.type)) return request;
  return { ...request, tenant: row.tenant, line: row.lineWindow, turn: row.lineWindow ? row.turn : null };
}

/** One alert for each window and limit. Batches under way may give back most of what they hold, so they do not count. */
function alertOnSpentTenants(tx: Tx, results: GrantResult[]): Promise<void> {
  const spent = new Map(
    results.flatMap((result) =>
      result.kind === "exhausted" && result.window.startsWith("tenant/") && !result.heldByBatches
        ? [[result.window, result.limit] as const]
        : [],
    ),
  );
  return emit(
    tx,
    [...spent].sort().map(([key, limit]) => {
      const { tenant, period } = parseWindow(key);
      const message = `${settingOf(key)}, $${toUsd(limit)}, has no room left for ${period}. That tenant's paid work is deferred.`;
      return { ...alertOf("budget_100", message, `${key}/${limit}`), tenant };
    }),
  );
}

const isCurrent = ({ epoch, owner }: StepHold, row: LockedCase | undefined): boolean =>
  hasCase({ epoch, workerId: "workerId" in owner ? owner.workerId : undefined }, row);

function settledAlready(
  request: StepHold,
  row: LockedCase | undefined,
  history: EarlierHolds | undefined,
): HoldResult | null {
  if (history?.repeated) return { kind: "granted" };
  if (!history || history.answered || !isCurrent(request, row)) return { kind: "fenced" };
  if (history.inFlight) return { kind: "in_flight" };
  return history.unknowns >= MAX_UNKNOWN_ATTEMPTS ? { kind: "too_many_unknowns" } : null;
}

async function earlierHoldsOf(sql: Sql, requests: StepHold[]): Promise<Map<string, EarlierHolds>> {
  const rows = await sql<(EarlierHolds & { id: string })[]>`
    select r.id, earlier.*, exists (
      select from worthit.steps s
      where (s.case_id, s.name, s.fingerprint) = (r.case_id, r.step, r.fingerprint) and s.result is not null
    ) as answered
    from unnest(
      ${requests.map(({ id }) => id)}::uuid[], ${requests.map(({ caseRowId }) => caseRowId)}::bigint[],
      ${requests.map(({ step }) => step)}::text[], ${requests.map(({ fingerprint }) => fingerprint)}::text[]
    ) as r(id, case_id, step, fingerprint), lateral (
      select count(*) filter (where h.id = r.id and state = 'open') > 0 as repeated,
             count(*) filter (where state = 'open' or h.id = r.id) > 0 as in_flight,
             count(*) filter (where state = 'presumed' and not orphaned) as unknowns
      from worthit.holds h where (h.case_id, h.step) = (r.case_id, r.step)
    ) earlier`;
  return new Map(rows.map((row) => [row.id, row]));
}
