import type { JoinOptions } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { type CaseRow, isOpen } from "../lifecycle.ts";
import { unescapeText } from "../postgres/schema/columns.ts";

const MOST = { cases: 50, characters: 2000 };

/**
 * Joins a case to its subject's open one, and returns that one's id. With none, it opens this case for others to join.
 * A case takes others until a person has decided, and whenever it asks again. Since a decision locks the same row, a text
 * is either in what the person was shown or opens an item of its own. It is safe to repeat.
 */
export async function joinCase(
  sql: Sql,
  { id, eventId, subjectId, type }: Pick<CaseRow, "id" | "eventId" | "subjectId" | "type">,
  { text, topics = [] }: JoinOptions,
): Promise<string | null> {
  if (subjectId === null) return null;
  await sql`select from worthit.subjects where id = ${subjectId} for no key update`;
  const candidates = await sql<Pick<CaseRow, "id" | "eventId" | "joined" | "state">[]>`
    select id, event_id, joined, state from worthit.cases c
    where subject_id = ${subjectId} and type = ${type} and id <> ${id} and ${isOpen(sql)} and fault is null
      and join_topics @> ${topics}::text[]
    order by id for no key update`;
  const decided = await sql<{ caseRowId: number }[]>`
    select case_id from worthit.steps
    where case_id = any(${candidates.map(({ id }) => id)}::bigint[]) and kind = 'human' and result is not null`;

  const earlier = candidates.find(({ joined }) => joined?.some((other) => other.id === eventId));
  if (earlier) return unescapeText(earlier.eventId);
  const open = candidates.findLast(
    ({ id, state, joined }) =>
      (joined?.length ?? 0) < MOST.cases &&
      (state === "waiting" || !decided.some(({ caseRowId }) => caseRowId === id)),
  );
  if (!open) {
    await sql`update worthit.cases set join_topics = ${topics}::text[] where id = ${id}`;
    return null;
  }
  const shown = text.length > MOST.characters ? `${text.slice(0, MOST.characters)}…` : text;
  const joined = [...(open.joined ?? []), { id: eventId, text: shown }];
  await sql`update worthit.cases set joined = ${JSON.stringify(joined)}::text::json where id = ${open.id}`;
  return unescapeText(open.eventId);
}

/** A brief with the texts that have joined its case. Each is one line, so that it cannot pass for the flow's own words. */
export const withJoined = (brief: string | undefined, joined: CaseRow["joined"]): string | undefined =>
  joined
    ? [brief, ...joined.map(({ id, text }) => `+ ${id}: ${text}`.replace(/[\s\p{Cc}]+/gu, " "))]
        .filter(Boolean)
        .join("\n")
    : brief;
