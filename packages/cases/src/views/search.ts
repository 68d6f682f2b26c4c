import {
  and,
  count,
  desc,
  eq,
  gte,
  isNotNull,
  isNull,
  lt,
  type SQL,
  type SQLWrapper,
  sql,
} from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { cases, steps, subjects } from "../postgres/schema/cases.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import { reviews } from "../postgres/schema/console.ts";
import type { CaseFilter } from "./cases.ts";
import { casesMatching } from "./cases.ts";

export interface CaseSearch extends CaseFilter {
  /** Each word must stand in the id, the subject, a reply, the event's data or a question to a person. */
  text?: string | undefined;
  /** Only flagged replies that nobody has read. */
  unreviewed?: boolean;
  minUrgency?: number | undefined;
  hasFault?: boolean | undefined;
}

function matching({ text = "", unreviewed, minUrgency, hasFault, ...filter }: CaseSearch): SQL | undefined {
  const unread = sql`${cases.review} and not exists (select from ${reviews} r where r.case_id = ${cases.id})`;
  return and(
    casesMatching({ ...filter, type: filter.type || undefined }),
    ...text.split(/\s+/).filter(Boolean).map(having),
    unreviewed ? unread : undefined,
    minUrgency === undefined ? undefined : gte(cases.urgency, minUrgency),
    hasFault === undefined ? undefined : (hasFault ? isNotNull : isNull)(cases.fault),
  );
}

/** Text has no index, so a search for something rare reads every case, for a limited time. */
function limited<Found>(
  db: PostgresJsDatabase,
  search: (db: PostgresJsDatabase) => Promise<Found>,
): Promise<Found> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`set local statement_timeout = '20s'`);
    return search(tx);
  });
}

/** Lists them newest first. */
export function searchCases(
  db: PostgresJsDatabase,
  { beforeId, limit, ...search }: CaseSearch & { beforeId?: number | undefined; limit: number },
): Promise<{ id: number; eventId: string }[]> {
  return limited(db, (tx) =>
    tx
      .select({ id: cases.id, eventId: cases.eventId })
      .from(cases)
      .leftJoin(subjects, eq(subjects.id, cases.subjectId))
      .where(and(matching(search), beforeId === undefined ? undefined : lt(cases.id, beforeId)))
      .orderBy(desc(cases.id))
      .limit(limit),
  );
}

/** The row ids of a page of the inbox, most urgent first and then by deadline, and how many items match in all. */
export function searchInbox(
  db: PostgresJsDatabase,
  { offset, limit, ...search }: CaseSearch & { offset: number; limit: number },
): Promise<{ ids: number[]; total: number }> {
  return limited(db, async (tx) => {
    const ordered = sql`array_agg(${cases.id}::float8 order by ${cases.urgency} desc, ${cases.deadlineAt}, ${cases.id})`;
    const [found] = await tx
      .select({
        ids: sql<number[] | null>`to_json((${ordered})[${offset + 1}::int:${offset + limit}::int])`,
        total: count(),
      })
      .from(cases)
      .leftJoin(subjects, eq(subjects.id, cases.subjectId))
      .where(matching({ ...search, state: "waiting" }));
    return { ids: found?.ids ?? [], total: found?.total ?? 0 };
  });
}

/** A key of a JSON object, in a document as `JSON.stringify` writes it. */
const JSON_KEY = String.raw`[{,]"(?:[^"\\]|\\.)*":`;

const REPLY_TEXT = String.raw`"text":"((?:[^"\\]|\\.)*)"`;

function having(word: string): SQL {
  const pattern = patternOf(word);
  // Taking the keys out is slow, so it is done only to a document that has the word somewhere.
  const amongValues = (document: SQLWrapper): SQL =>
    sql`case when ${document}::text ~ ${pattern} then regexp_replace(${document}::text, ${JSON_KEY}, ' ', 'g') ~ ${pattern} end`;
  return sql`(${cases.eventId} ~ ${pattern} or ${subjects.name} ~ ${pattern} or ${cases.reply} ~ ${pattern}
    or ${amongValues(cases.data)} or ${amongValues(cases.joined)}
    or ${cases.outcomeCount} > 0 and exists (
      select from ${steps} s where s.case_id = ${cases.id} and s.kind = 'reply'
        and case when s.result::text ~ ${pattern} then substring(s.result::text from ${REPLY_TEXT}) ~ ${pattern} end)
    or ${cases.route} = 'human' and exists (
      select from ${steps} s where s.case_id = ${cases.id} and s.kind = 'human' and ${amongValues(sql`s.detail`)}))`;
}

const withoutMarks = (text: string): string => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "");

/** The Latin, Greek and Cyrillic letters. */
const LETTERS = Array.from({ length: 0x500 }, (_, code) => String.fromCodePoint(code)).filter((sign) =>
  /\p{L}/u.test(sign),
);

/**
 * A pattern for the word in any case and with any diacritics. It lists each letter's forms, since what Postgres
 * itself takes for the same letter depends on the database's locale. Columns are stored with JSON's escapes.
 */
function patternOf(word: string): string {
  const plain = LETTERS.map((letter) => withoutMarks(letter).toLowerCase());
  return [...escapeText(withoutMarks(word))]
    .map((sign) => {
      if (!/\p{L}/u.test(sign)) return sign.replace(/[!-/:-@[-`{-~]/, "\\$&");
      const forms = LETTERS.filter((_, nth) => plain[nth] === sign.toLowerCase());
      return `[${sign}${forms.join("")}][\u0300-\u036f]*`;
    })
    .join("");
}
