import { byTurn, type Place, type Provider, type Sql, type Terms } from "@worthit/ledger";

// A provider's request rate is a token bucket in Postgres, which all workers draw from as they take their holds.

/** The calls that may start at a moment. Fractions carry over. */
interface Pace {
  calls: number;
  at: Date;
}

/** The bucket takes a second's calls and one more, so that waking cases once a second loses none. */
function refilled({ calls, at }: Pace, perMinute: number, now: Date): Pace {
  const sinceMs = Math.max(0, now.getTime() - at.getTime());
  return {
    calls: Math.min(calls + (sinceMs * perMinute) / 60_000, 1 + perMinute / 60),
    at: new Date(at.getTime() + sinceMs),
  };
}

/** How many calls could start now. It locks nothing, so it is only a guide. */
export async function callsFree(sql: Sql, provider: Provider, terms: Terms, now: Date): Promise<number> {
  const perMinute = terms.requestsPerMinute[provider];
  if (perMinute === null) return Number.POSITIVE_INFINITY;
  const [pace] = await sql<Pace[]>`select calls, at from worthit.paces where provider = ${provider}`;
  return pace ? Math.floor(refilled(pace, perMinute, now).calls) : 1;
}

type Caller = Place & { provider: Provider };

interface Turns<C extends Caller> {
  waiting: C[];
  /** Draws from the buckets for the calls that really start. */
  take(started: C[]): Promise<void>;
}

/** Shares each provider's free calls among the callers, in the order given, and the parked cases ahead of them. */
export async function lockTurns<C extends Caller>(
  sql: Sql,
  callers: C[],
  terms: Terms,
  now: Date,
): Promise<Turns<C>> {
  const paces = new Map<Provider, Pace>();
  const waiting: C[] = [];
  for (const provider of [...new Set(callers.map(({ provider }) => provider))].sort()) {
    const perMinute = terms.requestsPerMinute[provider];
    if (perMinute === null) continue;
    const pace = refilled(await lockPace(sql, provider, now), perMinute, now);
    const parked = await sql<Pick<Place, "caseId" | "urgency">[]>`
      select id as case_id, urgency from worthit.cases where parked_on = ${provider}
      order by urgency desc, id limit ${Math.floor(pace.calls)}`;
    const ahead = (caller: C): number => parked.filter((place) => byTurn(place, caller) < 0).length;
    const own = callers.filter((caller) => caller.provider === provider);
    waiting.push(...own.filter((caller, earlier) => earlier + ahead(caller) + 1 > pace.calls));
    paces.set(provider, pace);
  }
  return {
    waiting,
    async take(started) {
      for (const [provider, { calls, at }] of paces) {
        const left = calls - started.filter((caller) => caller.provider === provider).length;
        await sql`update worthit.paces set calls = ${left}, at = ${at} where provider = ${provider}`;
      }
    },
  };
}

async function lockPace(sql: Sql, provider: Provider, now: Date): Promise<Pace> {
  const [pace] = await sql<[Pace]>`
    insert into worthit.paces as p (provider, calls, at) values (${provider}, 1, ${now})
    on conflict (provider) do update set calls = p.calls
    returning calls, at`;
  return pace;
}
