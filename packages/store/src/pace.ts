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

/** How long a woken case keeps its turn. If its queue has no free worker, those behind it must not wait for good. */
const TURN_MS = 3000;

type Waiter = Pick<Place, "caseId" | "urgency"> & { parked: boolean };

/** The front of a provider's line: the cases parked on it and, under a rate, those that are woken and on their way. */
export async function firstInLine(
  sql: Sql,
  provider: Provider,
  terms: Terms,
  most: number,
): Promise<Waiter[]> {
  const turnMs = terms.requestsPerMinute[provider] === null ? 0 : TURN_MS;
  return sql<Waiter[]>`
    select id as case_id, urgency, parked_on is not null as parked from worthit.cases
    where line_window = ${provider}
      and (parked_on is not null or moved_at > worthit.now() - ${turnMs}::int * interval '1 ms')
    order by urgency desc, id limit ${most}`;
}

type Caller = Place & { provider: Provider };

interface Turns<C extends Caller> {
  waiting: C[];
  /** Draws from the buckets for the calls that really start. */
  take(started: C[]): Promise<void>;
}

/** Shares each provider's free calls among the callers, in the order given, and the cases ahead of them in line. */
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
    const own = callers.filter((caller) => caller.provider === provider);
    const line = await firstInLine(sql, provider, terms, Math.floor(pace.calls));
    const others = line.filter((place) => !own.some(({ caseId }) => caseId === place.caseId));
    const ahead = (caller: C): number => others.filter((place) => byTurn(place, caller) < 0).length;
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
