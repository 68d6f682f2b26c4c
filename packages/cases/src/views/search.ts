import type { CaseState, Route } from "@worthit/flow";
import { and, desc, eq, gte, lt, ne, type SQL, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { cases, subjects } from "../postgres/schema/cases.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import { reviews } from "../postgres/schema/console.ts";
import { CALIBRATION_TYPE } from "../spending/command-calls.ts";

export interface CaseSearch {
  /** Looked for in the id, the subject, the reply and the event's data. */
  text?: string;
  state?: CaseState;
  route?: Route;
  type?: string;
  arrived?: { from: Date; to: Date };
  /** Only flagged replies that nobody has read. */
  unreviewed?: boolean;
  beforeId?: number;
  limit: number;
}

/** Lists them newest first. Text has no index, so a search for something rare reads every case, for a limited time. */
export function searchCases(
  db: PostgresJsDatabase,
  { text, state, route, type, arrived, unreviewed, beforeId, limit }: CaseSearch,
): Promise<{ id: number; eventId: string }[]> {
  const unread = sql`${cases.review} and not exists (select from ${reviews} r where r.case_id = ${cases.id})`;
  const matching = and(
    ne(cases.type, CALIBRATION_TYPE),
    text ? containing(text) : undefined,
    state && eq(cases.state, state),
    route && eq(cases.route, route),
    type ? eq(cases.type, escapeText(type)) : undefined,
    arrived && and(gte(cases.receivedAt, arrived.from), lt(cases.receivedAt, arrived.to)),
    unreviewed ? unread : undefined,
    beforeId === undefined ? undefined : lt(cases.id, beforeId),
  );
  return db.transaction(async (tx) => {
    await tx.execute(sql`set local statement_timeout = '20s'`);
    return tx
      .select({ id: cases.id, eventId: cases.eventId })
      .from(cases)
      .leftJoin(subjects, eq(subjects.id, cases.subjectId))
      .where(matching)
      .orderBy(desc(cases.id))
      .limit(limit);
  });
}

/** All four columns are stored with JSON's escapes, so the text to look for is escaped the same way. */
function containing(text: string): SQL {
  const pattern = `%${escapeText(text).replace(/[\\%_]/g, "\\$&")}%`;
  return sql`(${cases.eventId} ilike ${pattern} or ${subjects.name} ilike ${pattern}
    or ${cases.reply} ilike ${pattern} or ${cases.data}::text ilike ${pattern})`;
}
