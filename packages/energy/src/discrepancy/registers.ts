import type { Cause } from "./cause.ts";
import {
  DIRECTIONS,
  type Direction,
  extentOf,
  lengthMs,
  type Point,
  type SideName,
  type Span,
  sum,
  toKwh,
} from "./intervals.ts";
import { RO, roFigure } from "./names.ts";
import { countedWh } from "./patterns/meter-replaced.ts";

/** An energy, and what the register counted over the same time. */
interface EnergyClaim extends Span {
  from: Point;
  direction: Direction;
  energyWh: number;
  registerWh: number;
}

const RESOLUTIONS_WH = [1000, 100, 10];
const SLACK = 0.01;

function claimsOf(points: Point[], energyAt: "start" | "end"): EnergyClaim[] {
  return points.flatMap((from, index) => {
    const to = points[index + 1];
    if (!to) return [];
    return DIRECTIONS.flatMap((direction) => {
      const energyWh = (energyAt === "start" ? from : to).wh[direction];
      const registerWh = energyWh === null ? null : countedWh(from, to, direction);
      if (energyWh === null || registerWh === null) return [];
      return { startMs: from.atMs, endMs: to.atMs, from, direction, energyWh, registerWh };
    });
  });
}

/** Either figure may have been rounded, to the last digit that it ever uses. */
function roundingOf(claims: EnergyClaim[]): number {
  const fits = (unitWh: number): boolean =>
    claims.every(({ registerWh }) => registerWh % unitWh === 0) ||
    claims.every(({ energyWh }) => energyWh % unitWh === 0);
  return RESOLUTIONS_WH.find(fits) ?? 1;
}

const differs = (energyWh: number, registerWh: number, roundingWh: number): boolean =>
  Math.abs(energyWh - registerWh) > roundingWh + SLACK * registerWh;

/** A bill's reading gives the energy since the one before. Where the indexes show that, each moves back to its start. */
export function stampedAtStart(points: Point[]): Point[] {
  const fitting = (energyAt: "start" | "end"): number =>
    claimsOf(points, energyAt).filter(({ energyWh, registerWh }) => !differs(energyWh, registerWh, 1)).length;
  const onlyAtEnd = claimsOf(points, "start").length === 0 && claimsOf(points, "end").length > 0;
  if (!onlyAtEnd && fitting("end") <= 2 * fitting("start")) return points;
  return points.map((point, index) => {
    const { wh = { import: null, export: null }, estimated = false } = points[index + 1] ?? {};
    return { ...point, wh, estimated };
  });
}

export interface Contradiction {
  cause: Cause;
  /** The readings whose intervals cannot be trusted. */
  doubted: Set<Point>;
}

/** Energies that do not add up to what the register counted. Nothing here shows which of the two was billed. */
export function findContradiction(
  points: Point[],
  endOf: (point: Point, nextMs: number) => number,
  side: SideName,
): Contradiction | undefined {
  const claims = claimsOf(points, "start").filter(({ from, endMs }) => endOf(from, endMs) === endMs);
  const wrong = DIRECTIONS.flatMap((direction) => {
    const own = claims.filter((claim) => claim.direction === direction);
    if (!differs(energyOf(own), registerOf(own), roundingOf(own))) return [];
    return own.filter(({ energyWh, registerWh }) => differs(energyWh, registerWh, 1));
  });
  if (wrong.length === 0) return undefined;

  const doubted = new Map(wrong.map((claim) => [claim.from, claim]));
  const [energyKwh, registerKwh] = [toKwh(energyOf(wrong)), toKwh(registerOf(wrong))];
  const cause: Cause = {
    code: "unexplained",
    message: {
      en: `In ${doubted.size} of the ${side}'s readings the energy is ${energyKwh} kWh, but the index rises by ${registerKwh} kWh. That time was not priced.`,
      ro: `În ${doubted.size} dintre citirile ${RO[side].of}, energia este de ${roFigure(energyKwh)} kWh, dar indexul crește cu ${roFigure(registerKwh)} kWh. Acest timp nu a fost evaluat.`,
    },
    movesMoney: false,
    unpriced: true,
    hiddenMs: side === "distributor" ? sum([...doubted.values()], lengthMs) : 0,
    span: extentOf(wrong),
    evidence: { side, readings: doubted.size, energyKwh, registerKwh },
  };
  return { cause, doubted: new Set(doubted.keys()) };
}

const energyOf = (claims: EnergyClaim[]): number => sum(claims, ({ energyWh }) => energyWh);
const registerOf = (claims: EnergyClaim[]): number => sum(claims, ({ registerWh }) => registerWh);
