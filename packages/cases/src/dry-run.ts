// A dry run replays an open case under this process's flows, as far as its next step. It calls nothing and writes nothing.

import type {
  Flow,
  FlowEnding,
  HumanOptions,
  Policy,
  ReplayInput,
  StepPosition,
  StepRunner,
} from "@worthit/flow";
import {
  contextOf,
  defaultsFrom,
  describeIssues,
  dryRunner,
  parseData,
  ReplayFault,
  replayFlow,
  Suspension,
} from "@worthit/flow";
import type { StepRow } from "./journal.ts";
import { readJournals } from "./journal.ts";
import type { RunnableCase } from "./lifecycle.ts";
import { caseFrom, isOpen, LARGE_DATA_BYTES, readData, runnableColumns } from "./lifecycle.ts";
import { within } from "./loop.ts";
import { readPolicy } from "./policies.ts";
import { withOwnFlows } from "./savings/compare.ts";
import type { Store } from "./store.ts";

export interface OpenCase {
  row: RunnableCase;
  journal: StepRow[];
  flow: Flow | undefined;
  policy: Policy;
}

const CASES_PER_READ = 200;

/** Leaves out those that are done. Only one large event is in memory at a time. */
export async function* openCasesAmong(
  { db: { sql }, config }: Store,
  caseRowIds: number[],
): AsyncIterable<OpenCase> {
  const flows = withOwnFlows(config);
  const policies = new Map<string | null, Policy>([[null, config.policy]]);
  for (let at = 0; at < caseRowIds.length; at += CASES_PER_READ) {
    const ids = caseRowIds.slice(at, at + CASES_PER_READ);
    const [rows, steps] = await Promise.all([
      sql<
        RunnableCase[]
      >`select ${runnableColumns(sql)} from worthit.cases c where id = any(${ids}::bigint[]) and ${isOpen(sql)} order by id`,
      readJournals(sql, ids),
    ]);
    for (const row of rows) {
      const policy = policies.get(row.policyId) ?? (await readPolicy(sql, row.policyId ?? ""));
      policies.set(row.policyId, policy);
      const data = row.dataBytes > LARGE_DATA_BYTES ? await readData(sql, row.id) : row.data;
      const journal = steps.filter(({ caseRowId }) => caseRowId === row.id);
      yield { row: caseFrom({ ...row, data }), journal, flow: flows.get(row.type), policy };
    }
  }
}

/** The event and the context that a case's flow is given. */
export function startOf(
  flow: Flow,
  row: RunnableCase,
  policy: Policy,
): Pick<ReplayInput<never>, "event" | "context"> {
  const { data, error } = parseData(flow, row.data, defaultsFrom(row.defaults));
  if (error)
    throw new ReplayFault(`The flow no longer accepts this event: ${describeIssues(error.issues, ["data"])}`);
  return {
    event: {
      id: row.eventId,
      type: row.type,
      subject: row.subject,
      tenant: policy.tenants ? row.tenant : null,
      receivedAt: row.receivedAt,
      data,
      files: row.files ?? [],
    },
    context: contextOf(flow, policy, row.tenant),
  };
}

/** The step that a case would take next, with its form if it has one. */
type NextStep = StepPosition & Pick<HumanOptions, "form">;

const DRY_RUN_MS = 5000;

/** `reached` collects the journal's steps that the flow comes to: the fingerprint of what each now asks, by its name. */
export async function dryRun(
  { row, journal, flow, policy }: OpenCase,
  reached = new Map<string, string>(),
): Promise<FlowEnding<NextStep>> {
  const runner: StepRunner<NextStep> = {
    ...dryRunner((at) => at),
    human: async (at, { form }) => new Suspension({ ...at, form }),
    found: ({ name, fingerprint }) => void reached.set(name, fingerprint),
  };
  try {
    if (!flow) throw new ReplayFault(`The config has no flow "${row.type}".`);
    const ending = await within(
      DRY_RUN_MS,
      replayFlow(flow, { ...startOf(flow, row, policy), journal, runner }),
    );
    if (!ending)
      throw new Error(`The flow's own code did not reach a step within ${DRY_RUN_MS / 1000} seconds.`);
    return ending;
  } catch (error) {
    return { kind: "threw", error };
  }
}
