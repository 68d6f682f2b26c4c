import type postgres from "postgres";
import type { StepRow } from "./journal.ts";
import { type CaseRow, caseFrom, LARGE_DATA_BYTES } from "./lifecycle.ts";
import { setTransactionLimits } from "./postgres/database.ts";

export interface HistoryQuery {
  caseRowId: number;
  subjectId: number;
  type: string;
  limit: number;
}

type Earlier = Pick<CaseRow, "id" | "eventId" | "type" | "state" | "receivedAt" | "data" | "dataBytes">;

export interface StoredHistory {
  cases: (Earlier & { replies: StepRow[] })[];
  waiting: boolean;
}

/** For each case, reads its subject's latest earlier cases of the same flow, oldest first. Large data is left out. */
export async function readHistories(sql: postgres.Sql, queries: HistoryQuery[]): Promise<StoredHistory[]> {
  const asked = sql`
    unnest(${queries.map(({ caseRowId }) => caseRowId)}::bigint[], ${queries.map(({ subjectId }) => subjectId)}::bigint[],
           ${queries.map(({ type }) => type)}::text[], ${queries.map(({ limit }) => limit)}::int[])
    with ordinality as q(case_id, subject_id, type, most, nth)`;
  const [, earlier, waiting] = await sql.batch([
    setTransactionLimits(sql, "once"),
    sql<(Earlier & { nth: number })[]>`
      select q.nth, c.* from ${asked}, lateral (
        select id, event_id, type, state, received_at, data_bytes,
               case when data_bytes <= ${LARGE_DATA_BYTES} then data end as data
        from worthit.cases
        where subject_id = q.subject_id and id < q.case_id and type = q.type and erased_at is null
        order by id desc limit q.most
      ) c order by c.id`,
    sql<{ nth: number }[]>`
      select q.nth from ${asked}
      where exists (
        select from worthit.cases where subject_id = q.subject_id and state = 'waiting' and id <> q.case_id)`,
  ]);
  const replies =
    earlier.length === 0
      ? []
      : await sql<StepRow[]>`
          select * from worthit.steps where case_id = any(${earlier.map(({ id }) => id)}::bigint[]) and kind = 'reply'
          order by position`;

  return queries.map((_, index) => ({
    cases: earlier
      .filter(({ nth }) => nth === index + 1)
      .map((row) => ({ ...caseFrom(row), replies: replies.filter(({ caseRowId }) => caseRowId === row.id) })),
    waiting: waiting.some(({ nth }) => nth === index + 1),
  }));
}
