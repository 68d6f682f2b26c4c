import type { QueueName } from "@worthit/ledger";
import {
  casesByQueue,
  type Database,
  describeClosure,
  type Installation,
  liveWorkers,
  type ProviderRow,
} from "@worthit/store";
import { counted } from "../print/output.ts";
import { type Finding, fault, ok, warning } from "./check.ts";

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
  // Every long-running process leaves that mark at its start.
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
  if (!row.closedFor) return ok(describeClosure(row));
  return (row.closedFor === "rate_limited" ? warning : fault)(describeClosure(row), REOPENING[row.closedFor]);
}
