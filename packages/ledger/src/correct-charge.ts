import { moveWindows } from "./budgets.ts";
import type { Hold } from "./holds.ts";
import { type PicoUsd, toPico, toUsd } from "./money.ts";
import type { Sql } from "./schema.ts";

export interface Correction {
  holdId: string;
  /** What the call really cost, in all. */
  cost: PicoUsd;
  by: string;
}

export type Corrected =
  { ok: true; was: PicoUsd; overHold: boolean } | { ok: false; why: "unknown" | "open" | "unbilled" };

/**
 * Brings a call's rows to the given cost with one more row, and moves the windows that it was booked in.
 * It takes the whole cost and not a difference, so it is safe to repeat. Needs a transaction.
 */
export async function correctCharge(sql: Sql, { holdId, cost, by }: Correction): Promise<Corrected> {
  const [hold] = await sql<Pick<Hold, "state" | "amountUsd" | "windows">[]>`
    select state, amount_usd, windows from worthit.holds where id = ${holdId} for no key update`;
  if (!hold) return { ok: false, why: "unknown" };
  if (hold.state === "open") return { ok: false, why: "open" };

  // This is a separate statement, so that it sees a row committed by whoever held the lock before us.
  const [booked] = await sql<{ usd: string | null }[]>`
    select sum(cost_usd) as usd from worthit.ledger
    where hold_id = ${holdId} and case_id = (select case_id from worthit.holds where id = ${holdId})`;
  if (!booked?.usd) return { ok: false, why: "unbilled" };

  const was = toPico(booked.usd);
  const overHold = cost > toPico(hold.amountUsd);
  if (cost === was && hold.state !== "presumed") return { ok: true, was, overHold };

  // The hold is marked as settled, or a presumed call's late answer would correct it a second time.
  await sql`
    with h as (update worthit.holds set state = 'settled' where id = ${holdId} returning *)
    insert into worthit.ledger
      (kind, hold_id, day, case_id, step, queue, batch, usd_rate, model, request_id, cost_usd, over_hold)
    select 'correction', id, day, case_id, step, queue, batch_id is not null, usd_rate,
           (select model from worthit.ledger where (case_id, hold_id) = (h.case_id, h.id) order by id desc limit 1),
           ${`operator:${by}`}, ${toUsd(cost - was)}, ${overHold}
    from h`;
  const crossed = await moveWindows(sql, [
    { windows: hold.windows, spent: cost - was, held: 0n, batchHeld: 0n },
  ]);
  // A wrong charge may have triggered the 80% alert already. Re-arm it, so that the next call past 80% raises it.
  await sql`
    update worthit.windows set warned = false
    where key = any(${hold.windows}::text[])
      and (spent_usd < 0.8 * limit_usd or key = any(${crossed.map(({ key }) => key)}::text[]))`;
  return { ok: true, was, overHold };
}
