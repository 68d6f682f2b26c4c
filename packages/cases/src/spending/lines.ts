import {
  type BudgetRules,
  type Line,
  type PicoUsd,
  type PlaceInLine,
  readWindows,
  recordset,
  type Sql,
  toPico,
  toUsd,
  type WindowKey,
  whoseTurn,
} from "@worthit/ledger";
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
