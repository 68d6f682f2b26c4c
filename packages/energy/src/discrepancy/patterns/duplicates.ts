import { isDeepStrictEqual } from "node:util";
import type { Cause } from "../cause.ts";
import { extentOf, type Point, SIDES, type SideName } from "../intervals.ts";
import { RO, roEnergies } from "../names.ts";
import { type Pattern, without } from "./pattern.ts";
import { matchRatio, otherSide } from "./ratio.ts";

/** Keeps one reading for each UTC moment and meter. Of two that differ, the later is a revision and wins. */
export function dropRepeats(sent: Point[], side: SideName): { points: Point[]; cause?: Cause } {
  const kept = new Map<string, Point>();
  const repeats: Point[] = [];
  let revisions = 0;
  for (const point of sent) {
    const key = `${point.atMs} ${point.serial}`;
    const earlier = kept.get(key);
    if (earlier) repeats.push(point);
    if (earlier && !isDeepStrictEqual(earlier, point)) revisions++;
    // An estimate never replaces a measurement.
    if (!earlier || earlier.estimated || !point.estimated) kept.set(key, point);
  }
  const points = [...kept.values()];
  if (repeats.length === 0) return { points };
  const cause: Cause = {
    code: "duplicates",
    message: {
      en: `The ${side} repeats ${repeats.length} of its readings, ${revisions} of them with another value. Each moment was counted once.`,
      ro: `${RO[side].The} repetă ${repeats.length} dintre citiri, ${revisions} cu altă valoare. Fiecare moment a fost socotit o singură dată.`,
    },
    movesMoney: false,
    span: extentOf(repeats.map(({ atMs }) => ({ startMs: atMs, endMs: atMs }))),
    evidence: { side, repeats: repeats.length, revisions },
  };
  return { points, cause };
}

/** Repeated readings that were already added up, so that one side is exactly double. */
export const doubled: Pattern = (rows) => {
  for (const higher of SIDES) {
    const match = matchRatio(rows, { higher, factor: 2 });
    if (!match) continue;
    return {
      cause: {
        code: "duplicates",
        message: {
          en: `The ${higher} counts twice the ${otherSide(higher)}'s ${match.directions.join(" and ")}, as if its readings were loaded twice.`,
          ro: `${RO[higher].The} numără dublu față de ${RO[otherSide(higher)].the} la ${roEnergies(match.directions)}, ca și cum citirile ar fi fost încărcate de două ori.`,
        },
        // With no stretch where the two agree, the distributor could as well be counting half.
        movesMoney: higher === "distributor" || match.throughout,
        span: match.span,
        evidence: { side: higher, factor: 2, directions: match.directions, values: match.pairs.length },
      },
      rest: without(rows, match.pairs),
    };
  }
  return undefined;
};
