import {
  type Database,
  describeAvailability,
  type Installation,
  liveWorkers,
  type ProviderRow,
} from "@worthit/cases";
import type { QueueName, Sql } from "@worthit/ledger";
import { counted } from "../print/output.ts";
import { type Finding, fault, ok, warning } from "./checklist.ts";

export async function workers(
  { sql }: Database,
  { redisMark }: Installation,
  queue: QueueName,
): Promise<Finding> {
  const count = (await liveWorkers(sql))[queue];
  const cases = (await casesByQueue(sql)).get(queue) ?? 0;
  const state = `The ${queue} queue has ${counted(count, "live worker")} and ${counted(cases, "case")}.`;
  if (count > 0) return ok(state);
  const remedy = `Run "worthit worker ${queue}", or "worthit start" for every role.`;
  // Every long-running process writes the Redis mark at its start, so without one, none has ever run.
  const isNew = redisMark === null && cases === 0;
  return (isNew ? warning : fault)(state, remedy);
}

const PROBED = "One call then probes it within five minutes, and its cases go on.";

const REOPENING: Record<NonNullable<ProviderRow["closedFor"]>, string> = {
  no_credit: `Add credit, or raise the account's spend limit. ${PROBED}`,
  bad_key: `Give the workers a valid key, and restart them. ${PROBED}`,
  rate_limited:
    "It reopens by itself. If this lasts, slow the workers or ask the provider for a higher limit.",
  failing: "Look at the provider's status, and at the workers' base URL and network. It reopens by itself.",
  paused: "Resume it under Controls in the console.",
};

export function closure(row: ProviderRow): Finding {
  if (!row.closedFor) return ok(describeAvailability(row));
  return (row.closedFor === "rate_limited" ? warning : fault)(
    describeAvailability(row),
    REOPENING[row.closedFor],
  );
}

/** The active and deferred cases of each queue that has any. */
async function casesByQueue(sql: Sql): Promise<Map<QueueName, number>> {
  const rows = await sql<{ queue: QueueName; count: number }[]>`
    select queue, count(*) from worthit.cases where state in ('active', 'deferred') group by queue`;
  return new Map(rows.map(({ queue, count }) => [queue, count]));
}
