import {
  type BudgetRules,
  type BudgetWarning,
  lockWindows,
  moveWindows,
  saveWindows,
  type WindowKey,
  windowsOf,
} from "./budgets.ts";
import { type GrantResult, grant, type Line, type PlaceInLine } from "./grant.ts";
import { type PicoUsd, toPico, toUsd } from "./money.ts";
import type { Usage } from "./prices.ts";
import { type holds, type QueueName, recordset, type Sql } from "./schema.ts";

export interface HoldRequest extends PlaceInLine {
  /** The caller makes the id, so that a repeated request, whose first reply was lost, can be told from a new one. */
  id: string;
  step: string;
  queue: QueueName;
  /** Null when no subject's budget applies. */
  subjectId: number | null;
  /** Absent when no tenant's budget applies. */
  tenant?: string | undefined;
  /** The window of the trial that the call is for, if it is for one. */
  trial?: WindowKey | undefined;
  model: string;
  expected: PicoUsd;
  owner: { workerId: string; lifeMs: number } | { batchId: string };
}

export interface HoldContext {
  rules: BudgetRules;
  day: string;
  /** Other days whose budgets apply too. */
  formerDays?: string[];
  /** Called with the windows locked, so that nobody can join a line unseen. */
  linesAt(windows: WindowKey[]): Promise<Map<WindowKey, Line>>;
}

/** Holds each request, in the order given, against every budget that applies to it. */
export async function takeHolds(
  sql: Sql,
  requests: HoldRequest[],
  { rules, day, formerDays = [], linesAt }: HoldContext,
): Promise<GrantResult[]> {
  if (requests.length === 0) return [];
  const bids = requests.map((request) => ({
    windows: [
      ...new Set(
        [day, ...formerDays].flatMap((each) =>
          windowsOf(request.queue, each, request.subjectId, request.tenant),
        ),
      ),
      ...(request.trial ? [request.trial] : []),
    ],
    batch: "batchId" in request.owner,
    ...request,
  }));
  const keys = [...new Set(bids.flatMap((bid) => bid.windows))];
  // The two reads are pipelined, and Postgres runs them in this order, which saves a round trip under the lock.
  const [windows, lines] = await Promise.all([lockWindows(sql, keys, rules), linesAt(keys)]);
  const results = grant(bids, windows, lines);

  const granted = bids.filter((_, index) => results[index]?.kind === "granted");
  if (granted.length === 0) return results;
  const touched = new Set(granted.flatMap((bid) => bid.windows));
  const rows = granted.map(({ id, caseRowId, step, queue, model, windows, amount, expected, owner }) => ({
    id,
    case_id: caseRowId,
    step,
    queue,
    model,
    windows,
    amount_usd: toUsd(amount),
    expected_usd: toUsd(expected),
    ...("batchId" in owner
      ? { batch_id: owner.batchId }
      : { worker_id: owner.workerId, life_ms: owner.lifeMs }),
  }));
  await Promise.all([
    sql`
      insert into worthit.holds
        (id, case_id, step, queue, model, windows, amount_usd, expected_usd, worker_id, batch_id,
         expires_at, day, usd_rate)
      select id, case_id, step, queue, model, windows, amount_usd, expected_usd, worker_id, batch_id,
             worthit.now() + life_ms * interval '1 ms', ${day}::text::date, ${rules.usdRate}::numeric
      from json_to_recordset(${recordset(rows)}::text::json) as r(
        id uuid, case_id bigint, step text, queue text, model text, windows text[], amount_usd numeric,
        expected_usd numeric, worker_id uuid, batch_id uuid, life_ms bigint)`.execute(),
    saveWindows(
      sql,
      [...windows].filter(([key]) => touched.has(key)),
    ),
  ]);
  return results;
}

export type Hold = typeof holds.$inferSelect;

/** A charge with its price worked out. */
export type Bill =
  | { kind: "exact"; cost: PicoUsd; usage: Usage; cacheSaving?: PicoUsd }
  | { kind: "none" }
  | { kind: "unknown" };

export interface HoldChange {
  state: Hold["state"];
  /** The row that the ledger gains, if any. */
  row: "call" | "presumed" | "correction" | null;
  spent: PicoUsd;
  freed: PicoUsd;
  overHold: boolean;
}

/** What a bill does to a hold. Null when it changes nothing, as when a settlement is repeated. */
export function holdChangeOf(hold: Pick<Hold, "state" | "amountUsd">, bill: Bill): HoldChange | null {
  const amount = toPico(hold.amountUsd);
  const open = hold.state === "open";
  if (bill.kind === "unknown") {
    return open
      ? { state: "presumed", row: "presumed", spent: amount, freed: amount, overHold: false }
      : null;
  }
  const cost = bill.kind === "exact" ? bill.cost : 0n;
  const state = bill.kind === "exact" ? "settled" : "released";
  const overHold = cost > amount;
  if (open) return { state, row: state === "settled" ? "call" : null, spent: cost, freed: amount, overHold };
  if (hold.state === "presumed")
    return { state, row: "correction", spent: cost - amount, freed: 0n, overHold };
  return null;
}

export interface HoldBill {
  holdId: string;
  bill: Bill;
  /** The version that answered, where it is known. */
  model?: string;
  requestId?: string | null;
}

export interface ClosedHolds {
  warnings: BudgetWarning[];
  /** The holds for which the provider billed more than was held. */
  overruns: LockedHold[];
}

type LockedHold = Pick<Hold, "id" | "state" | "amountUsd" | "windows" | "batchId" | "model" | "day">;

/** Closes holds and books what they cost, in the windows that they were taken in. Safe to repeat. */
export async function closeHolds(sql: Sql, bills: HoldBill[]): Promise<ClosedHolds> {
  const locked = await sql<LockedHold[]>`
    select id, state, amount_usd, windows, batch_id, model, day from worthit.holds
    where id = any(${bills.map(({ holdId }) => holdId)}::uuid[]) order by id for no key update`;
  const holds = new Map(locked.map((hold) => [hold.id, hold]));

  const changes = bills.flatMap((bill) => {
    const hold = holds.get(bill.holdId);
    const change = hold && holdChangeOf(hold, bill.bill);
    if (!change) return [];
    // Two bills for one hold can share a group, and the second must see what the first did.
    hold.state = change.state;
    return [{ hold, change, bill }];
  });
  if (changes.length === 0) return { warnings: [], overruns: [] };

  const rows = changes.map(({ hold, change, bill }) => ({ state: hold.state, ...rowOf(change, bill) }));
  const [, warnings] = await Promise.all([
    sql`
      with r as (
        select * from json_to_recordset(${recordset(rows)}::text::json) as r(
          id uuid, state text, kind text, model text, request_id text, cost_usd numeric, over_hold boolean,
          input_tokens int, output_tokens int, cache_write_tokens int, cache_read_tokens int, cache_saved_usd numeric)
      ), closed as (
        update worthit.holds h set state = r.state, closed_at = worthit.now() from r where h.id = r.id
      )
      insert into worthit.ledger
        (kind, hold_id, day, case_id, step, queue, batch, expected_usd, usd_rate, model, request_id, cost_usd,
         over_hold, input_tokens, output_tokens, cache_write_tokens, cache_read_tokens, cache_saved_usd)
      select r.kind, h.id, h.day, h.case_id, h.step, h.queue, h.batch_id is not null,
             case when r.kind <> 'correction' then h.expected_usd end, h.usd_rate,
             coalesce(r.model, h.model), r.request_id, r.cost_usd,
             r.over_hold, r.input_tokens, r.output_tokens, r.cache_write_tokens, r.cache_read_tokens, r.cache_saved_usd
      from r join worthit.holds h using (id) where r.kind is not null`.execute(),
    moveWindows(
      sql,
      changes.map(({ hold, change: { spent, freed } }) => ({
        windows: hold.windows,
        spent,
        held: hold.batchId ? 0n : -freed,
        batchHeld: hold.batchId ? -freed : 0n,
      })),
    ),
  ]);
  return { warnings, overruns: changes.filter(({ change }) => change.overHold).map(({ hold }) => hold) };
}

function rowOf({ row, spent, overHold }: HoldChange, { holdId, bill, model, requestId }: HoldBill): object {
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
    cache_saved_usd: bill.kind === "exact" && bill.cacheSaving ? toUsd(bill.cacheSaving) : undefined,
  };
}

// These values come from the provider. They are clamped to fit their columns, so that nothing it sends can keep a
// cost out of the ledger.
const label = (text: string | null | undefined): string | undefined =>
  text?.replace(/[^ -~]/g, "?").slice(0, 200);
const count = (tokens = 0): number => Math.min(tokens, 2 ** 31 - 1);
