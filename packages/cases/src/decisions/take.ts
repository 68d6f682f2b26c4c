import { describeIssues } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { lockCaseOfEvent } from "../lifecycle.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import type { Store } from "../store.ts";
import { DecisionInput } from "./decide.ts";
import { type Declined, declined, noSuchCase } from "./declined.ts";

export interface Taken {
  by: string;
  /** A time in RFC 3339. */
  at: string;
}

const takenOf = ({ takenBy, takenAt }: TakenRow): Taken => ({ by: takenBy, at: takenAt.toISOString() });

/** Says that a person is dealing with a case, which stops its danger alert. Anyone may still decide it. */
export async function takeCase(
  { db }: Store,
  eventId: string,
  by: string,
): Promise<{ ok: true; taken: Taken } | Declined> {
  const name = DecisionInput.shape.by.safeParse(by);
  if (name.error) return declined("invalid", describeIssues(name.error.issues, ["by"]));

  return db.transaction(async ({ sql }) => {
    const row = await lockCaseOfEvent(sql, eventId);
    if (!row) return noSuchCase(eventId);
    if (row.state === "done") return declined("conflict", "It is done, and waits for nobody.");

    const taken = takenOf(await markTaken(sql, row.id, name.data));
    if (taken.by === name.data) return { ok: true, taken };
    return declined("conflict", `${taken.by} already took it, at ${taken.at}.`);
  });
}

/** Who has taken which of the cases in the inbox, by the event's id. */
export async function whoHasTaken({ db }: Store): Promise<Map<string, Taken>> {
  return new Map((await readTakenCases(db.sql)).map(([eventId, taking]) => [eventId, takenOf(taking)]));
}

interface TakenRow {
  takenBy: string;
  takenAt: Date;
}

/** Records who has a case, unless someone has it already, and returns whoever has it now. */
async function markTaken(sql: Sql, caseRowId: number, by: string): Promise<TakenRow> {
  const [row] = await sql<[TakenRow]>`
    insert into worthit.taken_cases as t (case_id, taken_by) values (${caseRowId}, ${escapeText(by)})
    on conflict (case_id) do update set taken_by = t.taken_by returning taken_by, taken_at`;
  return { ...row, takenBy: unescapeText(row.takenBy) };
}

/** Who has taken each case in the inbox, with the id of the case's event. */
async function readTakenCases(sql: Sql): Promise<[string, TakenRow][]> {
  const rows = await sql<(TakenRow & { eventId: string })[]>`
    select event_id, taken_by, taken_at from worthit.taken_cases join worthit.cases c on c.id = case_id
    where state = 'waiting'`;
  return rows.map(({ eventId, takenBy, takenAt }) => [
    unescapeText(eventId),
    { takenBy: unescapeText(takenBy), takenAt },
  ]);
}
