import {
  type Line,
  type PicoUsd,
  type Place,
  readWindows,
  recordset,
  type Sql,
  type Terms,
  toPico,
  toUsd,
  type WindowKey,
  whoseTurn,
} from "@worthit/ledger";
import type postgres from "postgres";
import { type CaseRow, handOver } from "./cases.ts";
import { configure, type Tx } from "./database.ts";

/** How much of a line is read at once. It also bounds how many of its cases are woken together. */
const FRONT = 200;

type Waiter = Place & { parked: boolean };

export async function linesAt(sql: Sql, windows: WindowKey[]): Promise<Map<WindowKey, Line<Waiter>>> {
  const rows = await sql<(Omit<Waiter, "amount"> & { key: WindowKey; lineUsd: string })[]>`
    select key, front.* from unnest(${windows}::text[]) as key, lateral (
      select id as case_id, urgency, line_usd, parked_on is not null as parked from worthit.cases
      where line_window = key order by urgency desc, id limit ${FRONT + 1}
    ) front
    order by key, urgency desc, case_id`;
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
  places: { caseId: number; window: WindowKey | null; amount: PicoUsd }[],
): Promise<void> {
  if (places.length === 0) return;
  const rows = places.map(({ caseId, window, amount }) => ({ id: caseId, key: window, usd: toUsd(amount) }));
  await sql`
    update worthit.cases c set line_window = r.key, line_usd = r.usd
    from json_to_recordset(${recordset(rows)}::text::json) as r(id bigint, key text, usd numeric)
    where c.id = r.id`;
}

export async function windowsWithLines(sql: postgres.Sql): Promise<WindowKey[]> {
  const [, rows] = await sql.batch([
    configure(sql),
    sql<{ key: WindowKey }[]>`
      select distinct line_window as key from worthit.cases where line_window not in ('jev', 'claude')`,
  ]);
  return rows.map(({ key }) => key);
}

/**
 * Wakes the parked cases whose turn has come. It goes by the state of the windows rather than by what changed,
 * so a missed call is made good by the next. A woken case keeps its place until it has its answer.
 */
export async function callLines(tx: Tx, keys: WindowKey[], terms: Terms): Promise<void> {
  const [windows, lines] = await Promise.all([readWindows(tx.sql, keys, terms), linesAt(tx.sql, keys)]);
  const due = [...windows].flatMap(([key, window]) => {
    const line = lines.get(key);
    return line ? whoseTurn(window, line) : [];
  });
  await wakeInLine(tx, "budget", due);
}

/** Wakes those of the cases that are still parked there. Says how many. */
export async function wakeInLine(
  tx: Tx,
  parkedOn: NonNullable<CaseRow["parkedOn"]>,
  due: Pick<Waiter, "caseId" | "parked">[],
): Promise<number> {
  const ids = due.filter(({ parked }) => parked).map(({ caseId }) => caseId);
  if (ids.length === 0) return 0;
  const stillParked = await tx.sql<{ caseId: number }[]>`
    select id as case_id from worthit.cases where id = any(${ids}::bigint[]) and parked_on = ${parkedOn}
    order by id for no key update skip locked`;
  await handOver(tx, stillParked);
  return stillParked.length;
}
