import { pacedShares, runCascade, seeded, UNLIKE_DAYS } from "../support/savings.ts";
import { median } from "./rig/rig.ts";

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed + 1);

/** The two methods alone, on simulated days: the value that pacing captures, and how soon a cheap model that turns bad is taken back. */
export function benchPacing() {
  const ofBestValue = {};
  for (const [day, unlike] of Object.entries(UNLIKE_DAYS)) {
    for (const share of [0.2, 0.5]) {
      const runs = seeds(9).map((seed) => pacedShares(seed, share, unlike));
      const [paced, firstCome] = ["paced", "firstCome"].map((way) => runs.map((run) => +run[way].toFixed(3)));
      ofBestValue[`${day}, ${share}`] =
        `paced ${median(paced)} (worst ${Math.min(...paced)}), first come ${median(firstCome)}`;
    }
  }

  const takenBackAfter = {};
  for (const errors of [0.5, 0.3, 0.15, 0.1]) {
    const cases = seeds(200)
      .map((seed) => {
        const random = seeded(seed);
        const run = runCascade(random, 40_000, (nth) => ({
          confidence: 0.9,
          agrees: random() >= (nth > 8000 ? errors : 0.02),
        }));
        return (run.takenBackAt.find((nth) => nth > 8000) ?? Number.POSITIVE_INFINITY) - 8000;
      })
      .sort((a, b) => a - b);
    takenBackAfter[errors] = `median ${median(cases)}, 19 in 20 by ${cases[189]}`;
  }
  return { ofBestValue, takenBackAfter };
}
