import { type QueueName, type WindowKey, windowsOf } from "./budgets.ts";
import { grant, type Line, type Place, type Verdict } from "./grant.ts";
import { type PicoUsd, toUsd } from "./money.ts";
import { recordset, type Sql } from "./sql.ts";
import type { Terms } from "./terms.ts";
import { lockWindows, saveWindows } from "./windows.ts";

export interface HoldRequest extends Place {
  /** Minted by the caller, so that a write whose reply was lost can be told from a new request. */
  id: string;
  step: string;
  queue: QueueName;
  /** Null when no subject's budget applies. */
  subjectId: number | null;
  model: string;
  expected: PicoUsd;
  owner: { workerId: string; lifeMs: number } | { batchId: string };
}

export interface Granting {
  terms: Terms;
  day: string;
  /** Called with the windows locked, so that nobody can join a line unseen. */
  linesAt(windows: WindowKey[]): Promise<Map<WindowKey, Line>>;
}

/** Holds each request, in the order given, against every budget that applies to it. */
export async function takeHolds(
  sql: Sql,
  requests: HoldRequest[],
  { terms, day, linesAt }: Granting,
): Promise<Verdict[]> {
  if (requests.length === 0) return [];
  const bids = requests.map((request) => ({
    windows: windowsOf(request.queue, day, request.subjectId),
    batch: "batchId" in request.owner,
    ...request,
  }));
  const keys = [...new Set(bids.flatMap((bid) => bid.windows))];
  // Sent together and run in this order, which spares a round trip under the lock.
  const [windows, lines] = await Promise.all([lockWindows(sql, keys, terms), linesAt(keys)]);
  const verdicts = grant(bids, windows, lines);

  const granted = bids.filter((_, index) => verdicts[index]?.kind === "granted");
  if (granted.length === 0) return verdicts;
  const touched = new Set(granted.flatMap((bid) => bid.windows));
  const rows = granted.map(({ id, caseId, step, queue, model, windows, amount, expected, owner }) => ({
    id,
    case_id: caseId,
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
             worthit.now() + life_ms * interval '1 ms', ${day}::text::date, ${terms.usdRate}::numeric
      from json_to_recordset(${recordset(rows)}::text::json) as r(
        id uuid, case_id bigint, step text, queue text, model text, windows text[], amount_usd numeric,
        expected_usd numeric, worker_id uuid, batch_id uuid, life_ms bigint)`.execute(),
    saveWindows(
      sql,
      [...windows].filter(([key]) => touched.has(key)),
    ),
  ]);
  return verdicts;
}
