import {
  dayOf,
  type HoldRequest,
  type Provider,
  type Sql,
  type Terms,
  takeHolds,
  type Verdict,
} from "@worthit/ledger";
import { type LockedCase, lockCases } from "./cases.ts";
import { nowIn } from "./database.ts";
import { type StepWrite, writeSteps } from "./journal.ts";
import { linesAt, savePlaces } from "./lines.ts";
import { lockTurns } from "./pace.ts";
import { mayProbe, type ProviderRow } from "./provider-health.ts";
import { lockClosedProviders, saveProvider } from "./providers.ts";

/** A step stops after this many attempts that may have been billed and gave no answer. */
export const MOST_UNKNOWN_ATTEMPTS = 2;

export interface StepHold extends HoldRequest {
  epoch: number;
  fingerprint: string;
  provider: Provider;
  /** Earlier steps of the run, journalled on the way so that they need no commit of their own. */
  journal?: StepWrite[];
}

export type Grant =
  | Verdict
  /** The case has been claimed or moved since, or the step has its result. */
  | { kind: "fenced" }
  /** An earlier run's call for this step is still under way. */
  | { kind: "in_flight" }
  | { kind: "too_many_unknowns" }
  /** The provider's request rate leaves no call free for it yet. */
  | { kind: "paced" }
  | { kind: "closed"; provider: ProviderRow };

interface History {
  /** This very request was granted before, and the reply was lost. */
  repeated: boolean;
  answered: boolean;
  inFlight: boolean;
  unknowns: number;
}

const BATCH_PROBE_MS = 5 * 60_000;

/** Grants holds, in the order given, to the steps that may still make a call. Safe to repeat. */
export async function holdSteps(sql: Sql, requests: StepHold[], terms: Terms): Promise<Grant[]> {
  const [cases, histories, closed, now] = await Promise.all([
    lockCases(
      sql,
      requests.map(({ caseId }) => caseId),
    ),
    historiesOf(sql, requests),
    lockClosedProviders(sql),
    nowIn(sql),
  ]);

  const current = requests.filter(({ caseId, epoch }) => cases.get(caseId)?.epoch === epoch);
  const journal = current.flatMap((request) => request.journal ?? []);

  const grants = new Map<StepHold, Grant>();
  const probes = new Map<Provider, StepHold>();
  for (const request of requests) {
    const settled = settledAlready(request, cases.get(request.caseId), histories.get(request.id));
    const provider = closed.get(request.provider);
    if (settled) grants.set(request, settled);
    else if (provider && mayProbe(provider, now) && !probes.has(provider.name))
      probes.set(provider.name, request);
    else if (provider) grants.set(request, { kind: "closed", provider });
  }

  // A batch is one request, under a limit of its own.
  const callers = requests.filter((request) => !grants.has(request) && "workerId" in request.owner);
  const turns = await lockTurns(sql, callers, terms, now);
  for (const request of turns.waiting) grants.set(request, { kind: "paced" });

  const bidders = requests.filter((request) => !grants.has(request));
  const day = dayOf(now, terms.timeZone);
  const [, verdicts] = await Promise.all([
    writeSteps(sql, journal),
    takeHolds(sql, bidders, { terms, day, linesAt: (windows) => linesAt(sql, windows) }),
  ]);
  const places = bidders.flatMap((request, index) => {
    const verdict = verdicts[index] ?? { kind: "fenced" };
    grants.set(request, verdict);
    const window = verdict.kind === "wait" && "workerId" in request.owner ? verdict.window : null;
    return window === cases.get(request.caseId)?.lineWindow ? [] : [{ ...request, window }];
  });
  await savePlaces(sql, places);
  await turns.take(callers.filter((request) => grants.get(request)?.kind === "granted"));

  for (const [name, probe] of probes) {
    const provider = closed.get(name);
    if (!provider || grants.get(probe)?.kind !== "granted") continue;
    // If the probe's worker dies, another may probe once its hold has run out.
    const retryAt = new Date(now.getTime() + ("lifeMs" in probe.owner ? probe.owner.lifeMs : BATCH_PROBE_MS));
    await saveProvider(sql, { ...provider, probeHoldId: probe.id, retryAt });
  }
  return requests.map((request) => grants.get(request) ?? { kind: "fenced" });
}

function settledAlready(
  request: StepHold,
  row: LockedCase | undefined,
  history: History | undefined,
): Grant | null {
  if (history?.repeated) return { kind: "granted" };
  if (!history || history.answered || row?.epoch !== request.epoch) return { kind: "fenced" };
  if (history.inFlight) return { kind: "in_flight" };
  return history.unknowns >= MOST_UNKNOWN_ATTEMPTS ? { kind: "too_many_unknowns" } : null;
}

async function historiesOf(sql: Sql, requests: StepHold[]): Promise<Map<string, History>> {
  const rows = await sql<(History & { id: string })[]>`
    select r.id, earlier.*, exists (
      select from worthit.steps s
      where (s.case_id, s.name, s.fingerprint) = (r.case_id, r.step, r.fingerprint) and s.result is not null
    ) as answered
    from unnest(
      ${requests.map(({ id }) => id)}::uuid[], ${requests.map(({ caseId }) => caseId)}::bigint[],
      ${requests.map(({ step }) => step)}::text[], ${requests.map(({ fingerprint }) => fingerprint)}::text[]
    ) as r(id, case_id, step, fingerprint), lateral (
      select count(*) filter (where h.id = r.id and state = 'open') > 0 as repeated,
             count(*) filter (where state = 'open' or h.id = r.id) > 0 as in_flight,
             count(*) filter (where state = 'presumed') as unknowns
      from worthit.holds h where (h.case_id, h.step) = (r.case_id, r.step)
    ) earlier`;
  return new Map(rows.map((row) => [row.id, row]));
}
