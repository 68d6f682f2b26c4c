import type { Gate, Triage } from "@worthit/engine";
import { contextOf, requirePrice } from "@worthit/engine/replay";
import { type Books, ConfigError, isSimulated } from "@worthit/engine/runtime";
import { toUsd } from "@worthit/ledger";
import type { Jev } from "@worthit/models";
import { triagesAsking } from "@worthit/store";
import type { Aim, Calibration } from "../calibration/types.ts";
import type { LabelledEvent } from "../files/labelled-events.ts";
import { resultOf, type Staged } from "../replaying.ts";
import { answeringVersions } from "../versions/drift.ts";
import { thresholdsInForce } from "../versions/versions.ts";
import { type Asking, askAll, type Question, questionOf } from "./ask-jev.ts";
import { fromScratch, triageAsked } from "./first-triage.ts";
import { calibrateGates, Evidence, NO_TRIAGE } from "./gate-samples.ts";

interface Label {
  staged: Staged;
  gate: Gate;
  shouldOpen: boolean;
  /** Null if its flow ends before any triage. */
  question: Question | null;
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
  ask(jev: Jev, asking: Asking): Promise<void>;
  calibrate(aim: Aim, source: string): Promise<Calibration>;
}

export async function planTriage(books: Books, events: LabelledEvent[]): Promise<TriagePlan> {
  const version = await versionToMeasure(books);
  const labels = await labelsOf(books, events, version);
  const questions = new Map(
    labels.flatMap(({ question }) => (question ? [[question.fingerprint, question]] : [])),
  );

  /** A question that was paid for and gave nothing usable has null. */
  async function readAnswers(): Promise<Map<string, Triage | null>> {
    const answers = new Map<string, Triage | null>();
    for (const step of await triagesAsking(books.db.sql, [...questions.keys()])) {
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
    expectedUsd: toUsd(open.reduce((sum, { expected }) => sum + expected, 0n)),
    worstUsd: toUsd(open.reduce((sum, { worst }) => sum + worst, 0n)),
    ask: (jev, asking) => askAll(books, jev, open, asking),
    async calibrate(aim, source) {
      const answers = await readAnswers();
      const evidence = new Evidence();
      const counted = new Set<string>();
      for (const { staged, gate, shouldOpen, question } of labels) {
        const triage = question && answers.get(question.fingerprint);
        // Identical questions share one answer, so a second is no independent trial of it.
        const trial = `${staged.flow.type}/${gate.name}/${question?.fingerprint}`;
        if (!question) evidence.leaveOut("labels of events that their flow settles before any triage");
        else if (!triage) evidence.leaveOut(NO_TRIAGE);
        else if (counted.has(trial))
          evidence.leaveOut("labels of events that ask just what an earlier one does");
        else await evidence.add(staged, gate, triage, { shouldOpen });
        counted.add(trial);
      }
      const thresholds = await thresholdsInForce(books);
      return calibrateGates(evidence, { aim, source, thresholds, simulated: isSimulated(books) });
    },
  };
}

/** The pinned version, or the one that an alias last stood for, or else the alias. Older answers do not serve. */
async function versionToMeasure(books: Books): Promise<string> {
  const { config } = books;
  const { triage } = config.models;
  if (requirePrice(config, triage).provider !== "jev") {
    throw new ConfigError(`models.triage is ${triage}, and only Jev's answers can be calibrated.`);
  }
  if (/\d+\.\d+\.\d+/.test(triage)) return triage;
  return (await answeringVersions(books, [...config.flows.keys()], new Date(0)))[0] ?? triage;
}

async function labelsOf({ config }: Books, events: LabelledEvent[], version: string): Promise<Label[]> {
  const all: Label[] = [];
  for (const { flow, event, labels } of events) {
    const staged = { flow, event, context: contextOf(flow, config.policy) };
    const byStep = new Map<string, Question | null>();
    for (const gate of flow.gates ?? []) {
      const shouldOpen = labels[gate.name];
      if (shouldOpen === undefined) continue;
      if (!byStep.has(gate.step)) {
        const asked = await triageAsked(staged, gate.step, fromScratch(event));
        byStep.set(gate.step, asked && questionOf(config, asked, version));
      }
      all.push({ staged, gate, shouldOpen, question: byStep.get(gate.step) ?? null });
    }
  }
  return all;
}
