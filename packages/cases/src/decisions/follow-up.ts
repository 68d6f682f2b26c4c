import { FOLLOW_UP, readJournals, writeSteps } from "../journal.ts";
import { lockCaseOfEvent } from "../lifecycle.ts";
import { emit, outcomeOf } from "../outbox.ts";
import { nowIn } from "../postgres/database.ts";
import { digestOf } from "../secrets.ts";
import type { System } from "../system.ts";
import { type Declined, declined, noSuchCase } from "./declined.ts";

/** Sends a person's words to the subject of a finished case, as after a wrong reply. The same words go out only once. */
export function followUp(
  { db }: System,
  eventId: string,
  { by, text }: { by: string; text: string },
): Promise<{ ok: true } | Declined> {
  return db.transaction(async (tx) => {
    const row = await lockCaseOfEvent(tx.sql, eventId);
    if (!row) return noSuchCase(eventId);
    if (row.state !== "done")
      return declined("conflict", "The case is still open, so its flow does the replying.");
    const journal = await readJournals(tx.sql, [row.id]);
    if (row.reply === null && !journal.some(({ kind }) => kind === "reply"))
      return declined("conflict", "The case has sent no reply, so there is none to follow up.");
    const result = { text, automatic: false, by };
    const step = {
      name: FOLLOW_UP,
      kind: "reply",
      fingerprint: digestOf(text),
      position: 2 ** 31 - 1,
    } as const;
    const written = await writeSteps(tx.sql, [
      { ...step, caseRowId: row.id, startedAt: await nowIn(tx.sql), result },
    ]);
    if (written.size === 0) return declined("conflict", "These words have been sent already.");
    await emit(tx, [outcomeOf(row, "case.replied", { ...result, followUp: true })]);
    await tx.sql`update worthit.cases set outcome_count = ${row.outcomeCount} where id = ${row.id}`;
    return { ok: true as const };
  });
}
