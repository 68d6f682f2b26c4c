import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { cases, subjects } from "../postgres/schema/cases.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import { reviews } from "../postgres/schema/console.ts";
import type { CaseFilter } from "./cases.ts";
import { casesMatching } from "./cases.ts";

export interface CaseSearch extends CaseFilter {
  /** Looked for in the id, the subject, the reply and the event's data. */
  text?: string;

  /** Only flagged replies that nobody has read. */
  unreviewed?: boolean;
  beforeId?: number;
  limit: number;
}

/** Lists them newest first. Text has no index, so a search for something rare reads every case, for a limited time. */
export function searchCases(
  db: PostgresJsDatabase,
  { text, unreviewed, beforeId, limit, ...filter }: CaseSearch,
): Promise<{ id: number; eventId: string }[]> {
  const unread = sql`${cases.review} and not exists (select from ${reviews} r where r.case_id = ${cases.id})`;
  const matching = and(
    casesMatching({ ...filter, type: filter.type || undefined }),
    text ? containing(text) : undefined,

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
