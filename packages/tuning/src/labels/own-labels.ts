import { inScope, isSimulated, type Store, type TenantScope } from "@worthit/cases";
import type { Gate, Triage } from "@worthit/flow";
import { SHADOW_DRAFT } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import type { Sample } from "../calibration/measure.ts";
import type { Aim, Calibration } from "../calibration/types.ts";
import {
  caseLoader,
  eachRecorded,
  type RecordedCase,
  type Replayable,
  recordedStep,
  resultOf,
} from "../recorded.ts";
import { thresholdsInForce } from "../versions/versions.ts";
import { triageAsked } from "./first-triage.ts";
import { calibrateGates, Evidence, NO_TRIAGE } from "./gate-samples.ts";
import { gatedTypes, passedOver } from "./sample.ts";
import { heldBy, sentUnchanged } from "./shadow.ts";

type OnProgress = (done: number, total: number) => void;

/** Calibrates on what operators said of the sample, and of the replies that shadow mode held. */
export async function calibrateOwnLabels(
  store: Store,
  aim: Aim,
  scope?: TenantScope,
  onProgress?: OnProgress,
): Promise<Calibration> {
  const evidence = await ownLabels(store, new Date(0), await passedOver(store, scope), scope, onProgress);
  const about = { source: "The operators' labels", simulated: isSimulated(store), byLot: true };
  return calibrateGates(evidence, { ...about, aim, thresholds: await thresholdsInForce(store) });
}

/** The fair labels of cases that arrived since a time, oldest first. `owing` are cases that should have had one. */
export async function ownLabels(
  store: Store,
  since: Date,
  owing: number[] = [],
  scope?: TenantScope,
  onProgress?: OnProgress,
): Promise<Evidence> {
  const { sql } = store.db;
  const load = caseLoader(store);
  const evidence = new Evidence();
  const labelled = await labelledCases(sql, {
    types: gatedTypes(store),
    since,
    decidedAt: SHADOW_DRAFT,
    scope,
  });
  const ids = [...new Set([...labelled, ...owing])].sort((a, b) => a - b);
  const owed = new Set(owing);

  let done = 0;
  for await (const recorded of eachRecorded(sql, ids)) {
    onProgress?.(done++, ids.length);
    if (recorded.sampled === false)
      evidence.leaveOut(
        "labels of cases that were not drawn by lot",
        Object.keys(recorded.label ?? {}).length,
      );
    const replayable = await load(recorded);
    if (typeof replayable !== "string")
      await addLabels(evidence, recorded, replayable, owed.has(recorded.id));
    else if (recorded.sampled || sentUnchanged(recorded.steps) !== undefined) evidence.leaveOut(NO_TRIAGE);
  }
  return evidence;
}

async function addLabels(
  evidence: Evidence,
  recorded: RecordedCase,
  replayable: Replayable,
  owed: boolean,
): Promise<void> {
  for (const gate of replayable.flow.gates ?? []) {
    const label = labelOf(recorded, gate, replayable);
    if (!label && !owed && !heldBy(recorded.steps, gate)) continue;
    const triage = await recordedTriage(recorded, replayable, gate);
    if (label && triage) await evidence.add(replayable, gate, triage, label);
    else if (label) evidence.leaveOut(NO_TRIAGE);
    else if (triage?.calibrated) evidence.unlabelled.push({ gate, model: triage.model });
  }
}

function labelOf(
  { label, sampled, steps }: RecordedCase,
  gate: Gate,
  { context }: Replayable,
): Pick<Sample, "shouldOpen" | "fairFrom"> | null {
  const given = sampled ? label?.[gate.name] : undefined;
  if (given !== undefined) return { shouldOpen: given };

  const right = sentUnchanged(steps);
  if (right === undefined || !heldBy(steps, gate)) return null;
  return {
    shouldOpen: right,
    fairFrom: Math.max(0, ...gate.thresholds.map((name) => context.thresholds[name] ?? 0)),
  };
}

/** The case's triage, if today's flow would ask just what it asked then. */
async function recordedTriage(
  recorded: RecordedCase,
  replayable: Replayable,
  gate: Gate,
): Promise<Triage | null> {
  const asked = await triageAsked(replayable, gate.step, {
    run: async (at) => resultOf(recordedStep(recorded, at), "run"),
    triage: (at) => resultOf(recordedStep(recorded, at), "triage"),
  });
  const triage = asked && resultOf(recordedStep(recorded, asked.at), "triage");
  return triage?.ok ? triage : null;
}

/** Cases of these types that have a label, or have asked for a decision at the named step. Oldest first. */
async function labelledCases(
  sql: Sql,
  { types, since, decidedAt, scope }: { types: string[]; since: Date; decidedAt: string; scope: TenantScope },
): Promise<number[]> {
  const rows = await sql<{ id: number }[]>`
    select id from worthit.cases c
    where type = any(${types}::text[]) and received_at >= ${since} and ${inScope(sql, scope)}
      and id in (select case_id from worthit.labels
                 union select case_id from worthit.steps where kind = 'human' and name = ${decidedAt})
    order by id`;
  return rows.map(({ id }) => id);
}
