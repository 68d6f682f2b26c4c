// TypeSafe's own formulas. They describe the shape of a distribution, not the chance of being right.

export function choiceConfidence(probabilities: number[]): number {
  const count = probabilities.length;
  return count === 1 ? 1 : Math.max(0, (count * Math.max(...probabilities) - 1) / (count - 1));
}

/** One less the distance from the likeliest level, as a share of an even spread's distance from the middle. */
export function scoreConfidence(probabilities: number[]): number {
  const count = probabilities.length;
  if (count === 1) return 1;
  const likeliest = probabilities.indexOf(Math.max(...probabilities));
  let distance = 0;
  let evenDistance = 0;
  for (const [level, probability] of probabilities.entries()) {
    distance += probability * Math.abs(level - likeliest);
    evenDistance += Math.abs(level - (count - 1) / 2) / count;
  }
  return Math.max(0, 1 - distance / evenDistance);
}
