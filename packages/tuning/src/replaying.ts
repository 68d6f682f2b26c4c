import type { Flow, FlowContext, FlowEvent } from "@worthit/engine";
import { contextOf, type Meeting, type Policy, parseData, type Results } from "@worthit/engine/replay";
import type { Books } from "@worthit/engine/runtime";
import { type RecordedCase, type RecordedStep, readPolicy, type StepKind } from "@worthit/store";

type Context = Omit<FlowContext, "step">;

/** A recorded case, ready to be played again. */
export interface Staged {
  flow: Flow;
  event: FlowEvent<unknown>;
  context: Context;
}

/** Stages cases under the policy that each started with, as changed by `amend`. A string says why one cannot be. */
export function stager(
  { config, db }: Books,
  amend: (policy: Policy) => Policy = (policy) => policy,
): (recorded: RecordedCase) => Promise<Staged | string> {
  const contexts = new Map<string, Context | null>();

  async function contextFor(flow: Flow, policyId: string): Promise<Context | null> {
    const policy = amend(await readPolicy<Policy>(db.sql, policyId));
    return flow.settings?.safeParse(policy.settings).error ? null : contextOf(flow, policy);
  }

  return async ({ eventId, type, subject, receivedAt, data, policyId, erasedAt }) => {
    if (erasedAt) return "it has been erased";
    const flow = config.flows.get(type);
    if (!flow) return "its flow is not in the config";
    if (!policyId) return "it has not started";
    const parsed = parseData(flow, data);
    if (parsed.error) return "its flow no longer accepts its event";

    const key = `${type}/${policyId}`;
    if (!contexts.has(key)) contexts.set(key, await contextFor(flow, policyId));
    const context = contexts.get(key);
    if (!context) return "its flow does not accept its settings";
    return { flow, context, event: { id: eventId, type, subject, receivedAt, data: parsed.data } };
  };
}

/** The journal's step of the same name that asked the same, wherever it stands. */
export const recordedStep = ({ steps }: RecordedCase, { step }: Meeting): RecordedStep | undefined =>
  steps.find(({ name, fingerprint }) => name === step.name && fingerprint === step.fingerprint);

export function resultOf<Kind extends StepKind>(
  step: Pick<RecordedStep, "kind" | "result"> | undefined,
  kind: Kind,
): Results[Kind] | undefined {
  // A step's kind fixes the shape of its result.
  return step?.kind === kind && step.result ? (step.result as Results[Kind]) : undefined;
}
