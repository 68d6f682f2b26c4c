import { type Bill, type Closing, closingOf, type Hold } from "./closing.ts";
import { toUsd } from "./money.ts";
import { recordset, type Sql } from "./sql.ts";
import { moveWindows, type Warning } from "./windows.ts";

export interface HoldBill {
  holdId: string;
  bill: Bill;
  /** The version that answered, where it is known. */
  model?: string;
  requestId?: string | null;
}

export interface Closed {
  warnings: Warning[];
  /** Holds that the provider billed above. */
  overruns: LockedHold[];
}

type LockedHold = Pick<Hold, "id" | "state" | "amountUsd" | "windows" | "batchId" | "model" | "day">;

/** Closes holds and books what they cost, in the windows that they were taken in. Safe to repeat. */
export async function closeHolds(sql: Sql, bills: HoldBill[]): Promise<Closed> {
  const locked = await sql<LockedHold[]>`
    select id, state, amount_usd, windows, batch_id, model, day from worthit.holds
    where id = any(${bills.map(({ holdId }) => holdId)}::uuid[]) order by id for no key update`;
  const holds = new Map(locked.map((hold) => [hold.id, hold]));

  const changes = bills.flatMap((bill) => {
    const hold = holds.get(bill.holdId);
    const closing = hold && closingOf(hold, bill.bill);
    if (!closing) return [];
    // Two bills for one hold can share a group, and the second must see what the first did.
    hold.state = closing.state;
    return [{ hold, closing, bill }];
  });
  if (changes.length === 0) return { warnings: [], overruns: [] };

  const rows = changes.map(({ hold, closing, bill }) => ({ state: hold.state, ...rowOf(closing, bill) }));
  const [, warnings] = await Promise.all([
    sql`
      with r as (
        select * from json_to_recordset(${recordset(rows)}::text::json) as r(
          id uuid, state text, kind text, model text, request_id text, cost_usd numeric, over_hold boolean,
          input_tokens int, output_tokens int, cache_write_tokens int, cache_read_tokens int)
      ), closed as (
        update worthit.holds h set state = r.state, closed_at = worthit.now() from r where h.id = r.id
      )
      insert into worthit.ledger
        (kind, hold_id, day, case_id, step, queue, batch, expected_usd, usd_rate, model, request_id, cost_usd,
         over_hold, input_tokens, output_tokens, cache_write_tokens, cache_read_tokens)
      select r.kind, h.id, h.day, h.case_id, h.step, h.queue, h.batch_id is not null,
             case when r.kind <> 'correction' then h.expected_usd end, h.usd_rate,
             coalesce(r.model, h.model), r.request_id, r.cost_usd,
             r.over_hold, r.input_tokens, r.output_tokens, r.cache_write_tokens, r.cache_read_tokens
      from r join worthit.holds h using (id) where r.kind is not null`.execute(),
    moveWindows(
      sql,
      changes.map(({ hold, closing: { spent, freed } }) => ({
        windows: hold.windows,
        spent,
        held: hold.batchId ? 0n : -freed,
        batchHeld: hold.batchId ? -freed : 0n,
      })),
    ),
  ]);
  return { warnings, overruns: changes.filter(({ closing }) => closing.overHold).map(({ hold }) => hold) };
}

function rowOf({ row, spent, overHold }: Closing, { holdId, bill, model, requestId }: HoldBill): object {
  const usage = bill.kind === "exact" ? bill.usage : undefined;
  return {
    id: holdId,
    kind: row,
    model: label(model),
    request_id: label(requestId),
    cost_usd: toUsd(spent),
    over_hold: overHold,
    input_tokens: count(usage?.inputTokens),
    output_tokens: count(usage?.outputTokens),
    cache_write_tokens: count((usage?.cacheWrite5mTokens ?? 0) + (usage?.cacheWrite1hTokens ?? 0)),
    cache_read_tokens: count(usage?.cacheReadTokens),
  };
}

// These come from the provider, and nothing that it sends may keep a cost out of the ledger.
const label = (text: string | null | undefined): string | undefined =>
  text?.replace(/[^ -~]/g, "?").slice(0, 200);
const count = (tokens = 0): number => Math.min(tokens, 2 ** 31 - 1);
