import { randomInt } from "node:crypto";
import type { Config, IncomingEvent, NewCase, Store, UsualCost } from "@worthit/cases";
import { escapeText, isSimulated, readEvent, refOf, usualCost, within } from "@worthit/cases";
import type { Shape, StepRunner } from "@worthit/flow";
import {
  answersFrom,
  contextOf,
  dryRunner,
  parseData,
  plainChoice,
  replayFlow,
  Suspension,
} from "@worthit/flow";
import type { PicoUsd, Sql } from "@worthit/ledger";
import { plain, toUsd } from "@worthit/ledger";
import { chatCall, modelOf, triageCall } from "@worthit/providers";
import Big from "big.js";

export interface FlowEstimate {
  type: string;
  events: number;
  /** Null if there is nothing to go by. */
  costUsd: string | null;
  /** "history" is the mean of the flow's latest cases. "steps" prices the paid steps that a sample of the events reach. */
  basis: "history" | "steps" | null;
  /** How many cases or events the figure rests on. */
  sample: number;
  /** With the basis "steps": the steps that some events got no further than, so that the figure may be too low. */
  stoppedAt: string[];
}

export interface Estimate {
  events: number;
  /** Neither of these would open a case. */
  duplicates: number;
  rejected: number;
  /** The sum of the flows that have a figure. */
  costUsd: string;
  flows: FlowEstimate[];
  simulated: boolean;
}

/** With this many finished cases, a flow's history says more than its steps do. */
const ENOUGH_HISTORY = 20;
const SAMPLE = 200;
const CHILDREN_SAMPLED = 20;

/** Says what events would cost. It stores nothing, calls no model and runs no task. */
export async function estimateEvents(
  store: Store,
  incoming: AsyncIterable<IncomingEvent>,
): Promise<Estimate> {
  const counts = { events: 0, duplicates: 0, rejected: 0 };
  const flows = new Map<string, { events: number; priced: Priced[] }>();
  const seen = new Set<string>();

  for await (const one of incoming) {
    counts.events += 1;
    const { parsed } = readEvent(store.config, one);
    if ("reason" in parsed) counts.rejected += 1;
    if (!("eventId" in parsed)) continue;
    if (seen.has(parsed.eventId) || (await isKnown(store.db.sql, parsed.eventId))) {
      counts.duplicates += 1;
      continue;
    }
    seen.add(parsed.eventId);
    const flow = flows.get(parsed.type) ?? { events: 0, priced: [] };
    flows.set(parsed.type, flow);
    // Reservoir sampling gives every event the same chance, however the file is sorted.
    const place = flow.events < SAMPLE ? flow.events : randomInt(flow.events + 1);
    if (place < SAMPLE) flow.priced[place] = await priceSteps(store.config, parsed);
    flow.events += 1;
  }

  const estimates = await Promise.all(
    [...flows].map(async ([type, { events, priced }]) =>
      estimateOf(type, events, priced, await usualCost(store.db.sql, type)),
    ),
  );
  const costUsd = plain(estimates.reduce((sum, flow) => sum.plus(flow.costUsd ?? 0), new Big(0)));
  return { ...counts, costUsd, flows: estimates, simulated: isSimulated(store) };
}

async function isKnown(sql: Sql, eventId: string): Promise<boolean> {
  return (await sql`select from worthit.cases where event_id = ${escapeText(eventId)}`).length > 0;
}

function estimateOf(
  type: string,
  events: number,
  priced: Priced[],
  usual: UsualCost | undefined,
): FlowEstimate {
  const stoppedAt = [...new Set(priced.flatMap(({ stoppedAt }) => stoppedAt))].slice(0, 10);
  const times = (meanUsd: Big | string): string => plain(new Big(meanUsd).times(events).round(8));
  if (usual && (usual.cases >= ENOUGH_HISTORY || stoppedAt.length > 0))
    return {
      type,
      events,
      costUsd: times(usual.withChildrenUsd),
      basis: "history",
      sample: usual.cases,
      stoppedAt: [],
    };

  const total = priced.reduce((sum, { cost }) => sum + cost, 0n);
  if (total === 0n && stoppedAt.length > 0)
    return { type, events, costUsd: null, basis: null, sample: 0, stoppedAt };
  return {
    type,
    events,
    costUsd: times(new Big(toUsd(total)).div(priced.length)),
    basis: "steps",
    sample: priced.length,
    stoppedAt,
  };
}

interface Priced {
  cost: PicoUsd;
  stoppedAt: string[];
}

type Sampled = Pick<NewCase, "eventId" | "type" | "tenant" | "subject" | "data" | "deferAsked" | "files">;

/** Runs a flow on made-up answers that are as unsure as can be, which is the dear path in most flows. */
async function priceSteps(config: Config, sampled: Sampled, depth = 0): Promise<Priced> {
  const { eventId: id, type, subject, tenant, data, deferAsked, files } = sampled;
  const priced: Priced = { cost: 0n, stoppedAt: [] };
  const runner: StepRunner<string> = {
    ...dryRunner(({ step }) => step.name),
    group: async () => ({ ok: true }),
    classify: async (_at, cascade) => plainChoice(cascade, "strong"),
    async triage(_at, { state, questions }) {
      priced.cost += triageCall(config, { model: config.models.triage, state, questions }).quote().expected;
      const unsure = Object.entries(questions).map(([name, question]) => [
        name,
        question.type === "choice" ? { choice: Object.keys(question.criteria)[0] ?? "", confidence: 0 } : 0.5,
      ]);
      return {
        ok: true,
        answers: answersFrom(questions, Object.fromEntries(unsure)),
        model: "none",
        calibrated: true,
      };
    },
    async claude(_at, { model, request, expect, worth, maxWait }) {
      const call = chatCall(config, { ...request, model: modelOf(config, model) ?? model }, expect);
      priced.cost += call.quote(deferAsked && worth !== null && !maxWait).expected;
      const text = request.outputSchema ? JSON.stringify(blankOf(request.outputSchema)) : "An answer.";
      return { ok: true, text, toolCalls: [], content: [{ type: "text", text }], model: call.model };
    },
    async each({ step }, { flow, items }) {
      const some =
        depth < 3 ? items.filter((_, index) => index % Math.ceil(items.length / CHILDREN_SAMPLED) === 0) : [];
      for (const item of some) {
        const child = await priceSteps(config, { ...sampled, type: flow.type, data: item }, depth + 1);
        priced.cost += (child.cost * BigInt(items.length)) / BigInt(some.length);
        priced.stoppedAt.push(...child.stoppedAt);
      }
      return new Suspension(step.name);
    },
  };

  const flow = config.flows.get(type);
  const parsed = flow && parseData(flow, data);
  if (!flow || !parsed?.success) return { cost: 0n, stoppedAt: [type] };
  const event = {
    id,
    type,
    subject,
    tenant: config.rules.tenants ? tenant : null,
    receivedAt: new Date(),
    data: parsed.data,
    files: (files ?? []).flatMap((file) => ("mediaType" in file ? refOf(file) : [])),
  };
  const ending = await within(
    5000,
    replayFlow(flow, { event, context: contextOf(flow, config.policy, tenant), journal: [], runner }),
  );
  if (ending?.kind !== "finished")
    priced.stoppedAt.push(ending?.kind === "suspended" ? ending.why : "(the flow's own code)");
  return priced;
}

/** The plainest value of a shape. */
function blankOf({ type, enum: values, anyOf, properties = {} }: Shape): unknown {
  if (anyOf?.[0]) return blankOf(anyOf[0]);
  if (values) return values[0];
  if (type === "object")
    return Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, blankOf(field)]));
  return { string: "", array: [], boolean: false, number: 0, integer: 0 }[String(type)] ?? null;
}
