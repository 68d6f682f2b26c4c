// A provider's request rate is a token bucket in Postgres, which all workers draw from as they take their holds.

import type { Sql } from "@worthit/ledger";
import { type BudgetRules, byTurn, type PlaceInLine, placeIn } from "@worthit/ledger";
import type { ProviderName } from "@worthit/providers";

/** The calls that may start at a moment. Fractions carry over. */
interface Bucket {
  calls: number;
  at: Date;
}

/**
 * The bucket holds one second's calls plus one, so that no capacity is lost between the sweep's wake-ups, which
 * come once a second.
 */
function refilled({ calls, at }: Bucket, perMinute: number, now: Date): Bucket {
  const sinceMs = Math.max(0, now.getTime() - at.getTime());
  return {
    calls: Math.min(calls + (sinceMs * perMinute) / 60_000, 1 + perMinute / 60),
    at: new Date(at.getTime() + sinceMs),
  };
}

/** How many calls could start now. It locks nothing, so it is only a guide. */
export async function callsFree(
  sql: Sql,
  provider: ProviderName,
  rules: BudgetRules,
  now: Date,
): Promise<number> {
  const perMinute = rules.requestsPerMinute[provider];
  if (!perMinute) return Number.POSITIVE_INFINITY;
  const [bucket] = await sql<Bucket[]>`select calls, at from worthit.paces where provider = ${provider}`;
  return bucket ? Math.floor(refilled(bucket, perMinute, now).calls) : 1;
}

/**
 * How long a woken case keeps its place. If its queue has no free worker, the cases behind it go ahead after this
 * long.
 */
const WOKEN_MS = 3000;

type ProviderWaiter = Pick<PlaceInLine, "caseRowId" | "urgency" | "turn"> & { parked: boolean };

/**
 * The front of a provider's line: the cases parked on it and, if it has a request rate, those that have just been
 * woken.
 */
export async function firstInLine(
  sql: Sql,
  provider: ProviderName,
  rules: BudgetRules,
  most: number,
): Promise<ProviderWaiter[]> {
  const wokenMs = rules.requestsPerMinute[provider] ? WOKEN_MS : 0;
  return sql<ProviderWaiter[]>`
    select id as case_id, urgency, turn, parked_on is not null as parked from worthit.cases
    where line_window = ${provider}
      and (parked_on is not null or moved_at > worthit.now() - ${wokenMs}::int * interval '1 ms')
    order by urgency desc, turn, id limit ${most}`;
}

type Caller = PlaceInLine & { provider: ProviderName };

interface RateDraw<C extends Caller> {
  waiting: C[];
  /** Draws from the buckets for the calls that really start. */
  take(started: C[]): Promise<void>;
}

/**
 * Locks each provider's bucket, and works out which callers must wait. Callers are served in the order given, after
 * the cases that are ahead of them in line.
 */
export async function lockRates<C extends Caller>(
  sql: Sql,
  callers: C[],
  rules: BudgetRules,
  now: Date,
): Promise<RateDraw<C>> {
  const buckets = new Map<ProviderName, Bucket>();
  const waiting: C[] = [];
  for (const provider of [...new Set(callers.map(({ provider }) => provider))].sort()) {
    const perMinute = rules.requestsPerMinute[provider];
    if (!perMinute) continue;
    const bucket = refilled(await lockBucket(sql, provider, now), perMinute, now);
    const own = callers.filter((caller) => caller.provider === provider);
    const line = await firstInLine(sql, provider, rules, Math.floor(bucket.calls));
    const others = line.filter((place) => !own.some(({ caseRowId }) => caseRowId === place.caseRowId));
    const ahead = (caller: C): number =>
      others.filter((place) => byTurn(place, placeIn(provider, caller)) < 0).length;
    waiting.push(...own.filter((caller, earlier) => earlier + ahead(caller) + 1 > bucket.calls));
    buckets.set(provider, bucket);
  }
  return {
    waiting,
    async take(started) {
      for (const [provider, { calls, at }] of buckets) {
        const left = calls - started.filter((caller) => caller.provider === provider).length;
        await sql`update worthit.paces set calls = ${left}, at = ${at} where provider = ${provider}`;
      }
    },
  };
}

async function lockBucket(sql: Sql, provider: ProviderName, now: Date): Promise<Bucket> {
  const [bucket] = await sql<[Bucket]>`
    insert into worthit.paces as p (provider, calls, at) values (${provider}, 1, ${now})
    on conflict (provider) do update set calls = p.calls
    returning calls, at`;
  return bucket;
}
