import type { CascadePoint, Measurement, Performance } from "../calibration/types.ts";
import { percent, TERMS } from "../calibration/wording.ts";
import { type Content, html, type Markup } from "./markup.ts";

type XY = [x: number, y: number];

const PLOT = { left: 56, right: 444, top: 14, bottom: 254 };
const TICKS = [0, 1, 2, 3, 4, 5];

interface Axes {
  x: string;
  y: string;
  /** The figures that the y axis must reach down to, and those that the x axis must reach beyond 1 for. */
  points: XY[];
}

interface Pen {
  line(kind: string, points: XY[]): Markup;
  dot(kind: string, point: XY, title: string, radius?: number): Markup;
}

function chart(
  title: string,
  legend: Record<string, string>,
  axes: Axes,
  draw: (pen: Pen) => Content,
): Markup {
  const least = Math.min(0.9, ...axes.points.map(([, y]) => y));
  const floor = [0.9, 0.75, 0.5].find((round) => round <= least) ?? 0;
  const reach = Math.ceil(4 * Math.max(1, ...axes.points.map(([x]) => x))) / 4;
  const xOf = (x: number): string => (PLOT.left + (x / reach) * (PLOT.right - PLOT.left)).toFixed(1);
  const yOf = (y: number): string =>
    (PLOT.bottom - (Math.max(y - floor, 0) / (1 - floor)) * (PLOT.bottom - PLOT.top)).toFixed(1);

  const pen: Pen = {
    line: (kind, points) =>
      html`<polyline class="${kind}" points="${points.map(([x, y]) => `${xOf(x)},${yOf(y)} `)}"/>`,
    dot: (kind, [x, y], text, radius = 5) =>
      html`<circle class="${kind}" cx="${xOf(x)}" cy="${yOf(y)}" r="${radius.toFixed(1)}"><title>${text}</title></circle>`,
  };
  const grid = TICKS.map((tick) => {
    const [x, y] = [(reach * tick) / 5, floor + ((1 - floor) * tick) / 5];
    return html`${pen.line("grid", [
      [0, y],
      [reach, y],
    ])}
      <text x="${PLOT.left - 8}" y="${yOf(y)}" dy="4" text-anchor="end">${percent(y)}</text>
      <text x="${xOf(x)}" y="${PLOT.bottom + 18}" text-anchor="middle">${percent(x)}</text>`;
  });
  return html`<figure><h3>${title}</h3>
    <svg viewBox="0 0 464 296" role="img" aria-label="${title}">${grid}
      <text x="${xOf(reach / 2)}" y="292" text-anchor="middle">${axes.x}</text>
      <text transform="translate(11 134) rotate(-90)" text-anchor="middle">${axes.y}</text>${draw(pen)}
    </svg>
    <figcaption>${Object.entries(legend).map(([kind, text]) => html`<span class="${kind}">${text}</span>`)}</figcaption>
  </figure>`;
}

export function coverageChart({ curve, target, measure, current, proposed }: Measurement): Markup {
  const seen = curve.filter(({ accuracy }) => accuracy !== null);
  const at = ({ coverage, accuracy }: Performance): XY => [coverage, accuracy ?? 0];
  const bounds = seen.map(({ coverage, bound }): XY => [coverage, bound]);
  const legend = {
    seen: "seen",
    bound: "lower bound",
    target: "target",
    current: "current",
    proposed: "proposed",
  };
  const axes = { x: "coverage", y: TERMS[measure].accuracy, points: [...bounds, [0, target] satisfies XY] };
  return chart("Accuracy against coverage", legend, axes, (pen) => [
    pen.line("target", [
      [0, target],
      [1, target],
    ]),
    pen.line("bound", bounds),
    pen.line("seen", seen.map(at)),
    current !== null && current.trials > 0 && pen.dot("current", at(current), "The current thresholds", 7),
    proposed && pen.dot("proposed", at(proposed), `Threshold ${proposed.threshold}`),
  ]);
}

export function reliabilityChart({ reliability }: Measurement): Markup {
  const most = Math.max(...reliability.map(({ rows }) => rows));
  const legend = { seen: "seen (larger for more rows)", target: "as sure as it is right" };
  return chart(
    "Reliability",
    legend,
    { x: "how sure it was", y: "how often that was right", points: [[0, 0]] },
    (pen) => [
      pen.line("target", [
        [0, 0],
        [1, 1],
      ]),
      pen.line(
        "seen",
        reliability.map(({ meanScore, shareYes }) => [meanScore, shareYes]),
      ),
      reliability.map(({ meanScore, shareYes, rows, from, to }) =>
        pen.dot(
          "seen",
          [meanScore, shareYes],
          `${from} to ${to}: ${percent(shareYes)} of ${rows}`,
          2.5 + 7 * Math.sqrt(rows / most),
        ),
      ),
    ],
  );
}

export function cascadeChart(cascade: CascadePoint[]): Markup {
  const at = ({ costShare, accuracy }: CascadePoint): XY => [costShare ?? 0, accuracy];
  const legend = { seen: "the cascade", current: "the stronger model alone" };
  const axes = { x: "cost, against the stronger model alone", y: "accuracy", points: cascade.map(at) };
  return chart("Accuracy against cost", legend, axes, (pen) => [
    pen.line("seen", cascade.filter(({ threshold }) => threshold !== null).map(at)),
    cascade
      .filter(({ threshold }) => threshold === null)
      .map((alone) => pen.dot("current", at(alone), legend.current)),
  ]);
}
