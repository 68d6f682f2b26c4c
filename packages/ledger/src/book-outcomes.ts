import type { BudgetRules } from "./budgets.ts";
import { type QueueName, recordset, type Sql } from "./schema.ts";

/** What a reply or a decision took and saved. */
export interface Booking {
  caseRowId: number;
  step: string;
  /** Null for a person's decision. */
  queue: QueueName | null;
  day: string;
  operatorMinutes?: number;
  measured?: boolean;
  /** Already net of the operator's own minutes. */
  savedMinutes?: number;
  avoided?: string;
}

export async function bookOutcomes(sql: Sql, bookings: Booking[], rules: BudgetRules): Promise<void> {
  if (bookings.length === 0) return;
  const rows = bookings.map((booking) => ({
    case_id: booking.caseRowId,
    step: booking.step,
    queue: booking.queue,
    day: booking.day,
    operator_minutes: booking.operatorMinutes ?? 0,
    measured: booking.measured ?? false,
    saved_minutes: booking.savedMinutes ?? 0,
    avoided: booking.avoided ?? 0,
  }));
  await sql`
    insert into worthit.ledger
      (case_id, step, queue, day, operator_minutes, measured, saved_minutes, avoided,
       kind, usd_rate, operator_per_hour)
    select r.*, 'outcome', ${rules.usdRate}::numeric, ${rules.operatorPerHour}::numeric
    from json_to_recordset(${recordset(rows)}::text::json) as r(
      case_id bigint, step text, queue text, day date, operator_minutes numeric, measured boolean,
      saved_minutes numeric, avoided numeric)`;
}
