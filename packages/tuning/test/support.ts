import { resolveConfig } from "@worthit/sdk/config";
import { calibrateAnswers, readCalibrationFile } from "../src/index.ts";

const config = resolveConfig({});

export const read = (content, name = "answers.csv") =>
  readCalibrationFile({ name, bytes: Buffer.from(content) }, config);

export const calibrated = (content, target = 0.9) =>
  calibrateAnswers(read(content), { target, confidence: 0.95, source: "answers.csv", config });

/** Mulberry32. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}
