import { isSimulated, type Store } from "@worthit/cases";
import { ConfigError, contextOf, type Gate, type Triage } from "@worthit/flow";
import { type Sql, toUsd } from "@worthit/ledger";
import type { Clients } from "@worthit/providers";
import { requireModel } from "@worthit/providers";
import type { Aim, Calibration } from "../calibration/types.ts";
import type { LabelledEvent } from "../files/labelled-events.ts";
import { type Replayable, resultOf } from "../recorded.ts";
import { answeringVersions, type TriageRow } from "../versions/drift.ts";
import { thresholdsInForce } from "../versions/versions.ts";
import { type Asking, askAll, questionOf, type TriageToAsk } from "./ask-jev.ts";
import { fromScratch, triageAsked } from "./first-triage.ts";
import { calibrateGates, Evidence, NO_TRIAGE } from "./gate-samples.ts";

interface Label {
  replayable: Replayable;
  gate: Gate;
  shouldOpen: boolean;
  /** Null if its flow ends before any triage. */
  question: TriageToAsk | null;
}

/** What calibrating on labelled events would take. Making one costs nothing. */
export interface TriagePlan {
  events: number;
  /** Events with no time, which are taken to arrive today. */
  undated: number;
  /** Distinct questions. */
  answered: number;
  toAsk: number;
  expectedUsd: string;
  worstUsd: string;
  /** Pays for the questions that have no answer. If it cannot go on it throws, and what it has paid for is kept. */
  ask(clients: Clients, asking: Asking): Promise<void>;
  calibrate(aim: Aim, source: string): Promise<Calibration>;
}

export async function planTriage(store: Store, events: LabelledEvent[]): Promise<TriagePlan> {
  const version = await versionToMeasure(store);
  const labels = await labelsOf(store, events, version);
  const questions = new Map(
    labels.flatMap(({ question }) => (question ? [[question.fingerprint, question]] : [])),
  );

  /** A question that was paid for and gave nothing usable has null. */
  async function readAnswers(): Promise<Map<string, Triage | null>> {
    const answers = new Map<string, Triage | null>();
    for (const step of await triagesAsking(store.db.sql, [...questions.keys()])) {
      const triage = resultOf(step, "triage");
      const isOurs = step.name === questions.get(step.fingerprint)?.step;
      if (triage?.ok && triage.calibrated && (isOurs || triage.model === version))
        answers.set(step.fingerprint, triage);
      else if (isOurs && !answers.has(step.fingerprint)) answers.set(step.fingerprint, null);
    }
    return answers;
  }

  const known = await readAnswers();
  const open = [...questions.values()].filter(({ fingerprint }) => !known.has(fingerprint));
  return {
    events: events.length,
    undated: events.filter(({ dated }) => !dated).length,
    answered: known.size,
    toAsk: open.length,
    expectedUsd: toUsd(open.reduce((sum, { call }) => sum + call.quote().expected, 0n)),
    worstUsd: toUsd(open.reduce((sum, { call }) => sum + call.quote().worst, 0n)),
    ask: (clients, asking) => askAll(store, clients, open, asking),
    async calibrate(aim, source) {
      const answers = await readAnswers();
      const evidence = new Evidence();
      const counted = new Set<string>();
      for (const { replayable, gate, shouldOpen, question } of labels) {
        const triage = question && answers.get(question.fingerprint);
        // Identical questions share one answer, so a second is no independent trial of it.
        const trial = `${replayable.flow.type}/${gate.name}/${question?.fingerprint}`;
        if (!question) evidence.leaveOut("labels of events that their flow settles before any triage");
        else if (!triage) evidence.leaveOut(NO_TRIAGE);
        else if (counted.has(trial))
          evidence.leaveOut("labels of events that ask just what an earlier one does");
        else await evidence.add(replayable, gate, triage, { shouldOpen });
        counted.add(trial);
      }
      const thresholds = await thresholdsInForce(store);
      return calibrateGates(evidence, { aim, source, thresholds, simulated: isSimulated(store) });
    },
  };
}

/** The pinned version, or the one that an alias last stood for, or else the alias. Older answers do not serve. */
async function versionToMeasure(store: Store): Promise<string> {
  const { config } = store;
  const { triage } = config.models;
  if (requireModel(config, triage).provider.kind !== "triage") {
    throw new ConfigError(
      `models.triage is ${triage}, which is a chat model. Only a triage model's answers can be calibrated.`,
    );
  }
  if (/\d+\.\d+\.\d+/.test(triage)) return triage;
  return (await answeringVersions(store, [...config.flows.keys()], new Date(0)))[0] ?? triage;
}

async function labelsOf({ config }: Store, events: LabelledEvent[], version: string): Promise<Label[]> {
  const all: Label[] = [];
  for (const { flow, event, labels } of events) {
    const replayable = { flow, event, context: contextOf(flow, config.policy) };
    const byStep = new Map<string, TriageToAsk | null>();
    for (const gate of flow.gates ?? []) {
      const shouldOpen = labels[gate.name];
      if (shouldOpen === undefined) continue;
      if (!byStep.has(gate.step)) {
        const asked = await triageAsked(replayable, gate.step, fromScratch(event));
        byStep.set(gate.step, asked && questionOf(config, asked, version));
      }
      all.push({ replayable, gate, shouldOpen, question: byStep.get(gate.step) ?? null });
    }
  }
  return all;
}

/** Every answer that any case has had to these very questions. */
function triagesAsking(sql: Sql, fingerprints: string[]): Promise<TriageRow[]> {
  return sql<TriageRow[]>`
    select distinct on (fingerprint, name, md5(result::text)) name, kind, fingerprint, result from worthit.steps
    where kind = 'triage' and result is not null and fingerprint = any(${fingerprints}::text[])`.execute();
}
