import {
  type BudgetRules,
  byTurn,
  type Line,
  type PicoUsd,
  type PlaceInLine,
  placeIn,
  readWindows,
  recordset,
  type Sql,
  toPico,
  toUsd,
  type WindowKey,
  whoseTurn,
} from "@worthit/ledger";
import type { ProviderName } from "@worthit/providers";
import type postgres from "postgres";
import { type CaseRow, requeueCases } from "../lifecycle.ts";
import { setTransactionLimits, type Tx } from "../postgres/database.ts";

/** How many places of a line are read at once. It also bounds how many of its cases are woken together. */
const FRONT = 200;

type Waiter = PlaceInLine & { parked: boolean };

export async function linesAt(sql: Sql, windows: WindowKey[]): Promise<Map<WindowKey, Line<Waiter>>> {
  const rows = await sql<(Omit<Waiter, "amount"> & { key: WindowKey; lineUsd: string })[]>`
    select key, front.* from unnest(${windows}::text[]) as key, lateral (
      select id as case_id, urgency, turn, line_usd, parked_on is not null as parked from worthit.cases
      where line_window = key order by urgency desc, turn, id limit ${FRONT + 1}
    ) front
    order by key, urgency desc, turn, case_id`;
  const lines = new Map<WindowKey, Line<Waiter>>();
  for (const { key, lineUsd, ...waiter } of rows) {
    const line = lines.get(key) ?? { places: [], longer: false };
    if (line.places.length < FRONT) line.places.push({ ...waiter, amount: toPico(lineUsd) });
    else line.longer = true;
    lines.set(key, line);
  }
  return lines;
}

/** Puts locked cases in a window's line, or with a null window takes them out. */
export async function savePlaces(
  sql: Sql,
  places: { caseRowId: number; window: WindowKey | null; amount: PicoUsd }[],
): Promise<void> {
  if (places.length === 0) return;
  const rows = places.map(({ caseRowId, window, amount }) => ({
    id: caseRowId,
    key: window,
    usd: toUsd(amount),
  }));
  await sql`
    update worthit.cases c set line_window = r.key, line_usd = r.usd, turn = null
    from json_to_recordset(${recordset(rows)}::text::json) as r(id bigint, key text, usd numeric)
    where c.id = r.id`;
}

/** Of the lines that cases wait in, only those of budget windows have a slash after their first word. */
export const isWindowLine = (key: string): boolean => /^\w+\//.test(key);

/** The keys with this prefix of the lines that have a case in them. It hops from key to key in the index, so long lines cost nothing. */
export async function openLines(sql: postgres.Sql, prefix = ""): Promise<string[]> {
  const [, rows] = await sql.batch([
    setTransactionLimits(sql),
    sql<{ key: WindowKey }[]>`
      with recursive lines(key) as (
        select min(line_window) from worthit.cases where line_window is not null
        union all
        select (select min(line_window) from worthit.cases where line_window > key) from lines where key is not null
      )
      select key from lines where starts_with(key, ${prefix})`,
  ]);
  return rows.map(({ key }) => key);
}

/**
 * Wakes the parked cases whose turn for a budget has come. It looks at the windows' current state and not at what
 * changed, so a missed wake-up is made good by the next. A woken case keeps its place until its hold is decided.
 */
export async function wakeLines(tx: Tx, keys: WindowKey[], rules: BudgetRules): Promise<void> {
  const [windows, lines] = await Promise.all([readWindows(tx.sql, keys, rules), linesAt(tx.sql, keys)]);
  const due = [...windows].flatMap(([key, window]) => {
    const line = lines.get(key);
    return line ? whoseTurn(window, line) : [];
  });
  await wakeInLine(tx, "budget", due);
}

/** Wakes those of the cases that are still parked there. Returns how many. */
export async function wakeInLine(
  tx: Tx,
  parkedOn: NonNullable<CaseRow["parkedOn"]>,
  due: Pick<Waiter, "caseRowId" | "parked">[],
): Promise<number> {
  const ids = due.filter(({ parked }) => parked).map(({ caseRowId }) => caseRowId);
  if (ids.length === 0) return 0;
  const stillParked = await tx.sql<{ caseRowId: number }[]>`
    select id as case_id from worthit.cases where id = any(${ids}::bigint[]) and parked_on = ${parkedOn}
    order by id for no key update skip locked`;
  await requeueCases(tx, stillParked);
  return stillParked.length;
}

/** Wakes the first cases in the line of a flow or of a paused tenant. Returns how many. */
export async function wakeFront(
  tx: Tx,
  parkedOn: "flow" | "tenant",
  line: string,
  most: number,
): Promise<number> {
  const front = await tx.sql<{ caseRowId: number; parked: boolean }[]>`
    select id as case_id, true as parked from worthit.cases
    where line_window = ${line} and parked_on = ${parkedOn} order by urgency desc, turn, id limit ${most}`;
  return wakeInLine(tx, parkedOn, front);
}

// A provider's request rate is a token bucket in Postgres, which all workers draw from as they take their holds.

/** The calls that may start at a moment. Fractions carry over. */
interface Pace {
  calls: number;
  at: Date;
}

/**
 * The bucket holds one second's calls plus one, so that no capacity is lost between the sweep's wake-ups, which
 * come once a second.
 */
function refilled({ calls, at }: Pace, perMinute: number, now: Date): Pace {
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
  const [pace] = await sql<Pace[]>`select calls, at from worthit.paces where provider = ${provider}`;
  return pace ? Math.floor(refilled(pace, perMinute, now).calls) : 1;
}

/**
 * How long a woken case keeps its turn. If its queue has no free worker, the cases behind it go ahead after this
 * long.
 */
const TURN_MS = 3000;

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
  const turnMs = rules.requestsPerMinute[provider] ? TURN_MS : 0;
  return sql<ProviderWaiter[]>`
    select id as case_id, urgency, turn, parked_on is not null as parked from worthit.cases
    where line_window = ${provider}
      and (parked_on is not null or moved_at > worthit.now() - ${turnMs}::int * interval '1 ms')
    order by urgency desc, turn, id limit ${most}`;
}

type Caller = PlaceInLine & { provider: ProviderName };

interface Turns<C extends Caller> {
  waiting: C[];
  /** Draws from the buckets for the calls that really start. */
  take(started: C[]): Promise<void>;
}

/**
 * Locks each provider's bucket, and works out which callers must wait. Callers are served in the order given, after
 * the cases that are ahead of them in line.
 */
export async function lockTurns<C extends Caller>(
  sql: Sql,
  callers: C[],
  rules: BudgetRules,
  now: Date,
): Promise<Turns<C>> {
  const paces = new Map<ProviderName, Pace>();
  const waiting: C[] = [];
  for (const provider of [...new Set(callers.map(({ provider }) => provider))].sort()) {
    const perMinute = rules.requestsPerMinute[provider];
    if (!perMinute) continue;
    const pace = refilled(await lockPace(sql, provider, now), perMinute, now);
    const own = callers.filter((caller) => caller.provider === provider);
    const line = await firstInLine(sql, provider, rules, Math.floor(pace.calls));
    const others = line.filter((place) => !own.some(({ caseRowId }) => caseRowId === place.caseRowId));
    const ahead = (caller: C): number =>
      others.filter((place) => byTurn(place, placeIn(provider, caller)) < 0).length;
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

async function lockPace(sql: Sql, provider: ProviderName, now: Date): Promise<Pace> {
  const [pace] = await sql<[Pace]>`
    insert into worthit.paces as p (provider, calls, at) values (${provider}, 1, ${now})
    on conflict (provider) do update set calls = p.calls
    returning calls, at`;
  return pace;
}
