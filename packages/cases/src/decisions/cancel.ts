import type { Cancellation } from "../intake/parse-event.ts";
import { clippedTag } from "../intake/parse-event.ts";
import { writeSteps } from "../journal.ts";
import type { CaseRow } from "../lifecycle.ts";
import { caseFrom, endCases, isOpen, lockCaseOfEvent } from "../lifecycle.ts";
import { emit, outcomeOf } from "../outbox.ts";
import type { Tx } from "../postgres/database.ts";
import { nowIn } from "../postgres/database.ts";
import { transactionWithRetries } from "../postgres/group-commit.ts";
import { inPages, PAGE } from "../postgres/pages.ts";
import { escapeText } from "../postgres/schema/columns.ts";
import type { System } from "../system.ts";
import { inScope, type TenantScope } from "../tenants/scope.ts";
import { type Declined, declined, noSuchCase } from "./declined.ts";

type Cancellable = Pick<
  CaseRow,
  "id" | "eventId" | "subject" | "tenant" | "parentId" | "jobId" | "queue" | "route" | "outcomeCount"
>;

const CASES_PER_STATEMENT = 1000;

/**
 * Ends the open ones among these cases, and all their open descendants. Returns the ids of those that it ended. A call
 * that is under way is still booked, and an outcome that has gone out stays.
 */
export async function cancelIn(
  tx: Tx,
  caseRowIds: number[],
  { by, reason }: Cancellation,
): Promise<string[]> {
  const ended: string[] = [];
  const now = await nowIn(tx.sql);
  const note = {
    name: "(cancelled)",
    kind: "note",
    fingerprint: "",
    position: 2 ** 31 - 1,
    startedAt: now,
  } as const;
  const why = `${by} cancelled the case.${reason ? ` ${reason}` : ""}`;

  // A parent is ended before its children are listed, so it can open no more of them.
  for (let left = caseRowIds.toSorted((a, b) => a - b); left.length > 0; ) {
    const open = await tx.sql<Cancellable[]>`
      select id, event_id, tenant, parent_id, job_id, queue, coalesce(route, 'none') as route, outcome_count,
             (select name from worthit.subjects where id = c.subject_id) as subject
      from worthit.cases c where id = any(${left.splice(0, CASES_PER_STATEMENT)}::bigint[]) and ${isOpen(tx.sql)}
      order by id for no key update`;
    const rows = open.map(caseFrom);
    await emit(
      tx,
      rows.map((row) =>
        outcomeOf(row, "case.closed", { final: true, route: row.route, cancelled: true, by, reason }),
      ),
    );
    await writeSteps(
      tx.sql,
      rows.map(({ id }) => ({ ...note, caseRowId: id, result: { why } })),
    );
    await endCases(tx, rows, "cancelled");
    ended.push(...rows.map(({ eventId }) => eventId));

    const children = await tx.sql<{ id: number }[]>`
      select id from worthit.cases c where parent_id = any(${rows.map(({ id }) => id)}::bigint[]) and ${isOpen(tx.sql)} order by id`;
    left = left.concat(children.map(({ id }) => id));
  }
  return ended;
}

/** `cancelled` counts the case and its children. */
export function cancelCase(
  system: System,
  eventId: string,
  cancellation: Cancellation,
): Promise<{ ok: true; cancelled: number } | Declined> {
  return transactionWithRetries(system, async (tx) => {
    const row = await lockCaseOfEvent(tx.sql, eventId);
    if (!row) return noSuchCase(eventId);
    if (row.state === "done")
      return declined("conflict", row.cutShort === "cancelled" ? "It is cancelled already." : "It is done.");
    return { ok: true as const, cancelled: (await cancelIn(tx, [row.id], cancellation)).length };
  });
}

/** Cancels every open case with the tag, a page at a time. Returns how many. */
export async function cancelTag(
  system: System,
  tag: string,
  cancellation: Cancellation,
  scope?: TenantScope,
): Promise<number> {
  let cancelled = 0;
  const pages = inPages(
    (afterId) => system.db.sql<{ id: number }[]>`
      select id from worthit.cases where tag = ${escapeText(clippedTag(tag))} and id > ${afterId} and state <> 'done' and ${inScope(system.db.sql, scope)}
      order by id limit ${PAGE}`,
  );
  for await (const page of pages) {
    const ids = page.map(({ id }) => id);
    cancelled += (await transactionWithRetries(system, (tx) => cancelIn(tx, ids, cancellation))).length;
  }
  return cancelled;
}
