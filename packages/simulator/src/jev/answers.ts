import type { Reading } from "../classifier/classifier.ts";
import { guessByOverlap } from "../classifier/regression.ts";
import { allText } from "../json.ts";
import type { ScriptedAnswer } from "../script.ts";
import type { Question } from "./request.ts";

type Probabilities = Record<string, number>;

export type Answer =
  | { type: "noul"; noul: number }
  | { type: "choice"; choice: string; confidence: number; probabilities: Probabilities }
  | { type: "score"; score: number; confidence: number; legend: object; probabilities: Probabilities };

export interface Evidence {
  state: unknown;
  reading: Reading;
  scripted: Record<string, ScriptedAnswer> | undefined;
}

export function answerTo(id: string, question: Question, { state, reading, scripted }: Evidence): Answer {
  const given = scripted && Object.hasOwn(scripted, id) ? scripted[id] : undefined;
  if (given !== undefined) return scriptedAnswer(id, question, given);
  const probabilities =
    reading.predict(id, labelsOf(question)) ?? guessByOverlap(allText(state), descriptionsOf(question));
  return answerFrom(question, probabilities);
}

function labelsOf({ type, criteria }: Question): string[] {
  return type === "noul" ? ["false", "true"] : Object.keys(criteria);
}

function descriptionsOf({ type, instructions, criteria }: Question): string[] {
  if (type === "noul") return [allText(criteria?.false), allText(criteria?.true ?? instructions)];
  return Object.entries(criteria).map(allText);
}

function answerFrom(question: Question, exact: readonly number[]): Answer {
  if (question.type === "noul") return { type: "noul", noul: rounded(exact[1] ?? 0) };

  const labels = labelsOf(question);
  const probabilities = Object.fromEntries(labels.map((label, i) => [label, rounded(exact[i] ?? 0)]));
  const top = exact.indexOf(Math.max(...exact));
  if (question.type === "choice") {
    return { type: "choice", choice: labels[top] ?? "", confidence: choiceConfidence(exact), probabilities };
  }
  return {
    type: "score",
    score: rounded(sum(exact.map((p, level) => p * level))),
    confidence: scoreConfidence(exact, top),
    legend: { ...question.criteria },
    probabilities,
  };
}

function choiceConfidence(probabilities: readonly number[]): number {
  const n = probabilities.length;
  return n === 1 ? 1 : rounded((n * Math.max(...probabilities) - 1) / (n - 1));
}

function scoreConfidence(probabilities: readonly number[], top: number): number {
  const n = probabilities.length;
  const spread = sum(probabilities.map((p, level) => p * Math.abs(level - top)));
  const uniformSpread = sum(probabilities.map((_, level) => Math.abs(level - (n - 1) / 2))) / n;
  return n === 1 ? 1 : rounded(Math.max(0, 1 - spread / uniformSpread));
}

/** The given figures come back unrounded, beside probabilities that agree with them. */
function scriptedAnswer(id: string, question: Question, given: ScriptedAnswer): Answer {
  const labels = labelsOf(question);
  const full: { choice?: string; score?: number; confidence?: number } =
    typeof given === "object"
      ? given
      : typeof given === "string"
        ? { choice: given }
        : { score: Number(given) };
  const { choice, score, confidence } = full;

  if (question.type === "noul" && score !== undefined) return { type: "noul", noul: score };
  if (question.type === "score" && score !== undefined) {
    const probabilities = labels.map((_, level) => Math.max(0, 1 - Math.abs(level - score)));
    return {
      ...answerFrom(question, probabilities),
      ...{ score },
      ...(confidence !== undefined && { confidence }),
    };
  }
  if (question.type === "choice" && choice !== undefined && labels.includes(choice)) {
    const lead = confidence ?? 1;
    const probabilities = labels.map((label) => (1 - lead) / labels.length + (label === choice ? lead : 0));
    return { ...answerFrom(question, probabilities), ...{ choice, confidence: lead } };
  }
  throw new TypeError(
    `The scripted answer ${JSON.stringify(given)} does not fit the ${question.type} "${id}".`,
  );
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
