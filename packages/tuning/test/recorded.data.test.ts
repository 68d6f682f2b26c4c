import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { calibrated } from "./support.ts";

const folder = process.env.WORTHIT_TEST_DATA;
const measured = (name, target) => calibrated(readFileSync(join(folder, "jev", name)), target);

describe.skipIf(!folder)("real answers from Jev 1.13", () => {
  test.each([
    [
      "banking77.csv",
      [
        [172, 10],
        [361, 42],
        [438, 71],
      ],
    ],
    [
      "commit-triage-jev-vs-opus.csv",
      [
        [53, 8],
        [98, 19],
        [131, 32],
      ],
    ],
  ])("%s keeps the published counts at 1, 0.85 and 0.6", (name, counts) => {
    const points = measured(name).gates[0].curve.filter(({ threshold }) =>
      [1, 0.85, 0.6].includes(threshold),
    );
    expect(points.map(({ trials, errors }) => [trials, errors])).toEqual(counts);
  });

  test("Banking77 is certified at 90%, and refused at 95%", () => {
    expect(measured("banking77.csv", 0.9)).toMatchObject({
      threshold: 0.94,
      coverage: 0.596,
      rows: 500,
      gates: [{ proposed: { trials: 298, errors: 21 } }],
    });
    expect(measured("banking77.csv", 0.95)).toMatchObject({
      threshold: null,
      gates: [{ refusal: { moreLabels: "unlikely_to_help" } }],
    });
  });

  test("commit triage at 0.85 is 78.4% right for 46% of Opus's cost", () => {
    const point = measured("commit-triage-jev-vs-opus.csv").cascade.find(
      ({ threshold }) => threshold === 0.85,
    );
    expect(point.accuracy).toBeCloseTo(0.784, 3);
    expect(point.costShare).toBeCloseTo(0.46, 2);
  });
});
