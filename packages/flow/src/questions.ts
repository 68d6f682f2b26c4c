import type { Json } from "./json.ts";

export interface Choice<Option extends string = string> {
  type: "choice";
  instructions: string;
  criteria: Record<Option, string | null>;
}

export interface Noul {
  type: "noul";
  instructions: string;
  criteria?: { true: string; false: string };
}

export interface Score {
  type: "score";
  instructions: string;
  criteria: readonly string[];
}

export type Question = Choice | Noul | Score;
export type Questions = Record<string, Question>;

export interface ChoiceAnswer<Option extends string = string> {
  type: "choice";
  choice: Option;
  confidence: number;
  probabilities: Record<Option, number>;
}

export interface NoulAnswer {
  type: "noul";
  /** The probability of yes. */
  noul: number;
}

export interface ScoreAnswer {
  type: "score";
  /** The mean level, from 0 to one less than the number of levels. */
  score: number;
  confidence: number;
  /** Keyed by level: "0", "1" and so on. */
  probabilities: Record<string, number>;
}

export type AnswerTo<Q extends Question> =
  Q extends Choice<infer Option> ? ChoiceAnswer<Option> : Q extends Noul ? NoulAnswer : ScoreAnswer;

export type Answers<Q extends Questions = Questions> = { [Id in keyof Q]: AnswerTo<Q[Id]> };

/** Picks one of the named options. The model reads the names as well as the descriptions. */
export function choice<const Option extends string>(
  instructions: string,
  options: Record<Option, string | null>,
): Choice<Option> {
  const count = Object.keys(options).length;
  if (count < 1 || count > 255) throw new RangeError(`A choice takes 1 to 255 options, not ${count}.`);
  return { type: "choice", instructions, criteria: options };
}

/** Gives the probability that the answer is yes. */
export function noul(instructions: string, sides?: { true: string; false: string }): Noul {
  return { type: "noul", instructions, ...(sides && { criteria: sides }) };
}

/** Places the state on a scale. Describe the levels in words, lowest first. */
export function score(instructions: string, levels: readonly string[]): Score {
  if (levels.length < 2 || levels.length > 10) {
    throw new RangeError(`A score takes 2 to 10 levels, not ${levels.length}.`);
  }
  return { type: "score", instructions, criteria: levels };
}

export interface TriageRequest {
  model: string;
  state: Exclude<Json, number | boolean | null>;
  questions: Questions;
}
