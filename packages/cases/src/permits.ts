// A flow's `concurrency` is a number of permits. A run holds one until it ends, or until its worker is taken for dead.

import type { Flow } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { recordset } from "@worthit/ledger";
import type { CaseRow } from "./lifecycle.ts";
import { isRunning, lockCases } from "./lifecycle.ts";
import type { Tx } from "./postgres/database.ts";
import { LOCKS } from "./postgres/locks.ts";
import { wakeInLine } from "./spending/lines.ts";

/** The name of a limit, which is also the name of the line of cases that wait for it. */
export const limitLine = ({ type, concurrency }: Flow, subjectId: number | null): string =>
  `limit:${type}:${concurrency?.by === "subject" ? (subjectId ?? "") : ""}`;

export const flowOfLimit = (line: string): string | undefined => /^limit:(.*):/.exec(line)?.[1];

export interface ConcurrencyLimit {
  line: string;
  limit: number;
}

export type PermitRequest = ConcurrencyLimit & Pick<CaseRow, "id" | "epoch" | "urgency">;

/** Grants permits in the order of the line: a case gets one only if there are enough for those ahead of it too. */
export async function grantPermits(sql: Sql, requests: PermitRequest[]): Promise<boolean[]> {
  await sql`select pg_advisory_xact_lock(${LOCKS.permits})`;
  await lockCases(
    sql,
    requests.map(({ id }) => id),
  );
  const granting = requests.map(({ id, epoch, urgency, line, limit }) =>
    sql`
      update worthit.cases own set permit = ${line}, line_window = nullif(line_window, ${line})
      where id = ${id} and epoch = ${epoch} and (permit = ${line} or ${limit} > (
        select count(*) from worthit.cases c where permit = ${line} and ${isRunning(sql)}
      ) + (
        select count(*) filter (
          where (-front.urgency, coalesce(front.turn, 'infinity'), front.id)
            < (-${urgency}::float8, coalesce(case when own.line_window = ${line} then own.turn end, 'infinity'), own.id))
        from (
          select id, urgency, turn from worthit.cases where line_window = ${line}
          order by urgency desc, turn, id limit ${limit}
        ) front
      ))`.execute(),
  );
  return (await Promise.all(granting)).map(({ count }) => count > 0);
}

/** Wakes as many cases at the front of each line as it has free permits. A woken case keeps its place until it has one. */
export async function wakeForPermits(tx: Tx, limits: ConcurrencyLimit[]): Promise<number> {
  if (limits.length === 0) return 0;
  const front = await tx.sql<{ caseRowId: number; parked: boolean }[]>`
    select front.* from json_to_recordset(${recordset(limits)}::text::json) as l(line text, "limit" int), lateral (
      select id as case_id, parked_on is not null as parked from worthit.cases
      where line_window = line order by urgency desc, turn, id
        limit greatest(0, "limit" - (select count(*) from worthit.cases c where permit = line and ${isRunning(tx.sql)}))
    ) front`;
  return wakeInLine(tx, "flow", front);
}
