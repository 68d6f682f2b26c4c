import { dayOf } from "@worthit/flow";
import { bookOutcomes } from "@worthit/ledger";
import { readJournals, unplaceSteps, writeSteps } from "../journal.ts";
import { type CaseRow, endCases, lockCaseOfEvent } from "../lifecycle.ts";
import { emit, outcomeOf } from "../outbox.ts";
import { nowIn, type Tx } from "../postgres/database.ts";
import { unescapeText } from "../postgres/schema/columns.ts";
import type { Store } from "../store.ts";
import type { System } from "../system.ts";
import { type DecisionInput, resume } from "./decide.ts";
import { type Declined, declined, noSuchCase } from "./declined.ts";

function withFault<T>(
  { db }: System,
  eventId: string,
  mend: (tx: Tx, row: CaseRow) => Promise<T>,
): Promise<T | Declined> {
  return db.transaction(async (tx) => {
    const row = await lockCaseOfEvent(tx.sql, eventId);
    if (!row) return noSuchCase(eventId);
    return row.fault ? mend(tx, row) : declined("conflict", `It is ${row.state}, and has no fault.`);
  });
}

/**
 * Runs a case with a fault again. A restart lets the flow take a new path: steps that ask what they asked
 * before keep their results, so no effect is repeated and no answer is paid for twice.
 */
export function retryCase(
  system: System,
  eventId: string,
  { restart = false } = {},
): Promise<{ ok: true } | Declined> {
  return withFault(system, eventId, async (tx, row) => {
    if (restart) await unplaceSteps(tx.sql, row.id);
    await resume(tx, row, { restart });
    return { ok: true as const };
  });
}

/** Ends a case with a fault without its flow, with the person's own reply if they give one. It approves nothing. */
export function closeFault(
  system: System,
  eventId: string,
  { by, text, minutes }: Pick<DecisionInput, "by" | "text" | "minutes">,
): Promise<{ ok: true } | Declined> {
  const { rules } = system;
  return withFault(system, eventId, async (tx, row) => {
    const [journal, now] = await Promise.all([readJournals(tx.sql, [row.id]), nowIn(tx.sql)]);
    const ending = { by, final: true, route: "human" };
    const outcome = text
      ? outcomeOf(row, "case.replied", { text, automatic: false, ...ending })
      : outcomeOf(row, "case.closed", ending);
    const step = {
      caseRowId: row.id,
      name: "closed by a person",
      position: journal.length,
      fingerprint: "",
      startedAt: now,
    };
    const why = `${by} closed the case after this fault: ${row.fault}`;
    const booking = { caseRowId: row.id, step: step.name, queue: null, day: dayOf(now, rules.timeZone) };

    await emit(tx, [outcome]);
    await writeSteps(tx.sql, [{ ...step, kind: "note", result: { why } }]);
    await bookOutcomes(
      tx.sql,
      minutes ? [{ ...booking, operatorMinutes: minutes, measured: true }] : [],
      rules,
    );
    await endCases(tx, [{ ...row, route: "human", reply: text || undefined }], "closed");
    return { ok: true as const };
  });
}

/** The ids of the cases with a fault, oldest first. */
export async function faultyCases(
  { db }: Store,
  { type, cause }: { type?: string; cause?: string },
): Promise<string[]> {
  const rows = await db.sql<{ eventId: string }[]>`
    select event_id from worthit.cases
    where fault is not null and type = coalesce(${type ?? null}, type) and (${!cause} or fault_cause = ${cause ?? null})
    order by id`;
  return rows.map(({ eventId }) => unescapeText(eventId));
}
