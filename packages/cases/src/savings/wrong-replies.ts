import type { BudgetRules, Sql } from "@worthit/ledger";
import type postgres from "postgres";
import { escapeText } from "../postgres/schema/columns.ts";

// An automatic reply that does not hold has saved nothing, so it gives its minutes back by a new ledger row.

/** A subject who reaches a person this soon after an automatic reply is taken to have come back about it. */
const RETURN_HOURS = 48;

/** SQL that is true if case `c` ended with an automatic reply. */
export const wasAutomatic = (sql: Sql) => sql`c.state = 'done' and c.route in ('template', 'model')`;

/** Returns how many of the cases had not given their minutes back before. */
export async function giveBack(
  sql: Sql,
  cases: postgres.PendingQuery<postgres.Row[]>,
  by: string | null,
  rules: BudgetRules,
): Promise<number> {
  const marked = await sql`
    with marked as (
      insert into worthit.wrong_replies (case_id, marked_by) select id, ${by && escapeText(by)} from (${cases}) c order by id
      on conflict do nothing returning case_id
    ), booked as (
      insert into worthit.ledger (kind, case_id, step, day, saved_minutes, operator_per_hour, usd_rate)
      select 'outcome', case_id, step || ${GIVEN_BACK}, (worthit.now() at time zone ${rules.timeZone}::text)::date, -saved_minutes,
        operator_per_hour, ${rules.usdRate}::numeric
      from marked join worthit.ledger using (case_id) where kind = 'outcome' and saved_minutes > 0
    )
    select from marked`;
  return marked.length;
}

/** Ends the step's name in a row that gives minutes back. */
const GIVEN_BACK = "/given-back";

/** For cases that have just reached a person: their subjects' recent automatic replies from the same flow did not hold. */
export async function giveBackForReturns(sql: Sql, caseRowIds: number[], rules: BudgetRules): Promise<void> {
  if (caseRowIds.length === 0) return;
  const earlier = sql`
    select distinct c.id from worthit.cases back, lateral (
      select * from worthit.cases where subject_id = back.subject_id and id < back.id order by id desc limit 50
    ) c
    where back.id = any(${caseRowIds}::bigint[]) and c.type = back.type and ${wasAutomatic(sql)}
      and c.moved_at between back.received_at - ${RETURN_HOURS}::int * interval '1 hour' and back.received_at`;
  await giveBack(sql, earlier, null, rules);
}
