import { seededRandom, shuffled } from "../random.ts";
import { type Vector, wordsOf } from "./features.ts";

const EPOCHS = 8;
const LEARNING_RATE = 1;
/**
 * Scales up the evidence for new text, which shares fewer n-grams with the examples than they do with each other.
 * It was set by cross-validation.
 */
const NEW_TEXT_GAIN = 2.4;

export interface Sample {
  vector: Vector;
  label: string;
}

interface Class {
  label: string;
  logPrior: number;
  weights: Float64Array;
}

/** Softmax regression. Its intercepts are fixed at the labels' frequencies, so no evidence gives the prior. */
export class Regression {
  readonly labels: readonly string[];
  readonly #classes: readonly Class[];
  readonly #unseenLogPrior: number;

  constructor(samples: readonly Sample[], dimensions: number) {
    this.labels = [...new Set(samples.map((sample) => sample.label))];
    this.#unseenLogPrior = Math.log(0.5 / samples.length);
    this.#classes = this.labels.map((label) => ({
      label,
      logPrior: Math.log(samples.filter((sample) => sample.label === label).length / samples.length),
      weights: new Float64Array(dimensions),
    }));
    const random = seededRandom(1);
    for (let epoch = 0; epoch < EPOCHS; epoch++) {
      for (const sample of shuffled(samples, random)) this.#learn(sample);
    }
  }

  /** One probability for each of the given labels, which need not be those it was trained on. */
  predict(vector: Vector, labels: readonly string[], gain = NEW_TEXT_GAIN): number[] {
    const odds = labels.map((label) => {
      const known = this.#classes.find((candidate) => candidate.label === label);
      return Math.exp(known ? known.logPrior + gain * dot(known.weights, vector) : this.#unseenLogPrior);
    });
    return normalised(odds);
  }

  #learn({ vector, label }: Sample): void {
    const predicted = this.predict(vector, this.labels, 1);
    this.#classes.forEach((candidate, index) => {
      const error = Number(candidate.label === label) - (predicted[index] ?? 0);
      addScaled(candidate.weights, vector, LEARNING_RATE * error);
    });
  }
}

function normalised(weights: readonly number[]): number[] {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}

function dot(weights: Float64Array, { indices, values }: Vector): number {
  let sum = 0;
  for (let i = 0; i < indices.length; i++) sum += (weights[indices[i] ?? 0] ?? 0) * (values[i] ?? 0);
  return sum;
}

function addScaled(weights: Float64Array, { indices, values }: Vector, scale: number): void {
  for (let i = 0; i < indices.length; i++) {
    const index = indices[i] ?? 0;
    weights[index] = (weights[index] ?? 0) + scale * (values[i] ?? 0);
  }
}

const STEM_LENGTH = 5;
const FIRST_OPTION_LEAN = 0.2;

/** For each description, how many of its words the text shares. Short words and endings are ignored. */
export function overlaps(text: string, descriptions: readonly string[]): number[] {
  const stems = stemsOf(text);
  return descriptions.map(
    (description) => [...stemsOf(description)].filter((stem) => stems.has(stem)).length,
  );
}

/** A guess that cannot be confident: no option gets much more than twice the probability of another. */
export function guessByOverlap(text: string, descriptions: readonly string[]): number[] {
  const counts = overlaps(text, descriptions);
  const most = Math.max(1, ...counts);
  return normalised(counts.map((count, index) => 1 + count / most + (index === 0 ? FIRST_OPTION_LEAN : 0)));
}

function stemsOf(text: string): Set<string> {
  const words = wordsOf(text).filter((word) => word.length > 3);
  return new Set(words.map((word) => word.slice(0, STEM_LENGTH)));
}
