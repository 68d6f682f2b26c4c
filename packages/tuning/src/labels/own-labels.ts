import type { Gate, Triage } from "@worthit/engine";
import { SHADOW_DRAFT } from "@worthit/engine/replay";
import { type Books, isSimulated } from "@worthit/engine/runtime";
import { eachRecorded, labelledCases, type RecordedCase } from "@worthit/store";
import type { Sample } from "../calibration/measure.ts";
import type { Aim, Calibration } from "../calibration/types.ts";
import { recordedStep, resultOf, type Staged, stager } from "../replaying.ts";
import { thresholdsInForce } from "../versions/versions.ts";
import { triageAsked } from "./first-triage.ts";
import { calibrateGates, Evidence, NO_TRIAGE } from "./gate-samples.ts";
import { gatedTypes, passedOver } from "./sample.ts";
import { heldBy, sentUnchanged } from "./shadow.ts";

/** Calibrates on what operators said of the sample, and of the replies that shadow mode held. */
export async function calibrateOwnLabels(books: Books, aim: Aim): Promise<Calibration> {
  const evidence = await ownLabels(books, new Date(0), await passedOver(books));
  const about = { source: "The operators' labels", simulated: isSimulated(books), byLot: true };
  return calibrateGates(evidence, { ...about, aim, thresholds: await thresholdsInForce(books) });
}

/** The fair labels of cases that arrived since a time, oldest first. `owing` are cases that should have had one. */
export async function ownLabels(books: Books, since: Date, owing: number[] = []): Promise<Evidence> {
  const { sql } = books.db;
  const stage = stager(books);
  const evidence = new Evidence();
  const labelled = await labelledCases(sql, { types: gatedTypes(books), since, decidedAt: SHADOW_DRAFT });
  const ids = [...new Set([...labelled, ...owing])].sort((a, b) => a - b);
  const owed = new Set(owing);

  for await (const recorded of eachRecorded(sql, ids)) {
    if (recorded.sampled === false)
      evidence.leaveOut(
        "labels of cases that were not drawn by lot",
        Object.keys(recorded.label ?? {}).length,
      );
    const staged = await stage(recorded);
    if (typeof staged !== "string") await addLabels(evidence, recorded, staged, owed.has(recorded.id));
    else if (recorded.sampled || sentUnchanged(recorded.steps) !== undefined) evidence.leaveOut(NO_TRIAGE);
  }
  return evidence;
}

async function addLabels(
  evidence: Evidence,
  recorded: RecordedCase,
  staged: Staged,
  owed: boolean,
): Promise<void> {
  for (const gate of staged.flow.gates ?? []) {
    const label = labelOf(recorded, gate, staged);
    if (!label && !owed && !heldBy(recorded.steps, gate)) continue;
    const triage = await recordedTriage(recorded, staged, gate);
    if (label && triage) await evidence.add(staged, gate, triage, label);
    else if (label) evidence.leaveOut(NO_TRIAGE);
    else if (triage?.calibrated) evidence.unlabelled.push({ gate, model: triage.model });
  }
}

function labelOf(
  { label, sampled, steps }: RecordedCase,
  gate: Gate,
  { context }: Staged,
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
async function recordedTriage(recorded: RecordedCase, staged: Staged, gate: Gate): Promise<Triage | null> {
  const asked = await triageAsked(staged, gate.step, {
    run: async (at) => resultOf(recordedStep(recorded, at), "run"),
    triage: (at) => resultOf(recordedStep(recorded, at), "triage"),
  });
  const triage = asked && resultOf(recordedStep(recorded, asked.at), "triage");
  return triage?.ok ? triage : null;
}
