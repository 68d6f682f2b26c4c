import { wordsOf } from "./features.ts";
import { normalised } from "./regression.ts";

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
