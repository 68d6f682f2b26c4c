import { randomUUID } from "node:crypto";
import type { PicoUsd } from "@worthit/ledger";
import type { StepRef } from "@worthit/store";
import { type Host, Suspension } from "../replay/host.ts";
import type { Meeting } from "../replay/journal.ts";
import type { Failure } from "../steps.ts";
import { claudeCost, triageCost } from "./cost.ts";
import { type Given, isFailure, needed } from "./given.ts";
import { answersFrom } from "./given-answers.ts";
import { claudeAnswerFrom } from "./given-claude.ts";
import { decisionFrom } from "./given-decision.ts";
import { memoryRecords } from "./memory-records.ts";

export interface TakenStep extends StepRef {
  /** What a paid step would have sent, or what a person was asked. */
  sent?: unknown;
  /** Null while it waits for a person. */
  result: object | null;
  costPicoUsd: PicoUsd;
}

const throughJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

/** Takes each step with what the test gives, and writes it into `taken` at its position. */
export function givenHost(given: Given, now: Date, taken: TakenStep[]): Host<"waiting"> {
  const { records = new Map(), history = { cases: [], waiting: false }, decisions } = given;
  const caseKey = given.event.id ?? randomUUID();

  async function take<T extends object>(
    at: Meeting,
    result: T,
    sent?: unknown,
    costPicoUsd = 0n,
  ): Promise<T> {
    taken[at.step.position] = { ...at.step, sent, result: throughJson(result), costPicoUsd };
    return throughJson(result);
  }

  return {
    triage(at, { state, questions }) {
      const sent = { state, questions };
      const answers = needed(given.triage?.[at.step.name], "triage", at.step.name);
      if (isFailure(answers))
        return take(at, answers, sent, isBilled(answers) ? triageCost(given, sent) : 0n);
      const triage = {
        answers: answersFrom(questions, answers),
        model: "given",
        calibrated: !given.uncalibrated,
      };
      return take(at, { ok: true as const, ...triage }, sent, triageCost(given, sent));
    },
    async claude(at, call) {
      const answer = await claudeAnswerFrom(given.claude, at.step.name, call);
      return take(at, answer, call, answer.ok || isBilled(answer) ? claudeCost(given, call) : 0n);
    },
    async human(at, asked) {
      const { name, position } = at.step;
      const decision = typeof decisions === "function" ? decisions(name) : decisions?.[name];
      if (decision) return take(at, decisionFrom(decision, name, asked, now), asked);
      taken[position] = { ...at.step, sent: asked, result: null, costPicoUsd: 0n };
      return new Suspension("waiting");
    },
    group: (at) => take(at, given.groups?.[at.step.name] ?? { ok: true as const }),
    async run(at, task) {
      const key = `${caseKey}/${at.step.name}`;
      const context = { key, now, records: memoryRecords(records, key), history: async () => history };
      return take(at, { value: await task(context) });
    },
    reply: take,
    alert: take,
    note: take,
  };
}

const isBilled = ({ reason }: Failure): boolean => reason === "unusable";
