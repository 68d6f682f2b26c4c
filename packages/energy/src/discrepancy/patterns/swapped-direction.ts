import { IANAZone } from "luxon";
import {
  DIRECTIONS,
  extentOf,
  HOUR_MS,
  lengthMs,
  MINUTE_MS,
  SIDES,
  type SideName,
  sum,
} from "../intervals.ts";
import { RO } from "../names.ts";
import { differenceWh, type Row, totalOf } from "../rows.ts";
import { agrees, isClose, type Pattern, runsOf } from "./pattern.ts";

const FEWEST_ROWS = 8;

/** One side's import is the other's export. The side that exports at night is the wrong one. */
export const swappedDirection: Pattern = (rows, { toleranceWh, timeZone }) => {
  const swapped = runsOf(rows, isCrossed, 1)
    .filter((run) => run.length >= Math.min(FEWEST_ROWS, rows.length))
    .flat();
  const matters = DIRECTIONS.some(
    (direction) => Math.abs(differenceWh(totalOf(swapped, direction))) > toleranceWh[direction],
  );
  if (swapped.length < FEWEST_ROWS && !matters) return undefined;

  const side = nightExporter(swapped, timeZone);
  const blame = side
    ? {
        en: `The ${side} shows export at night, so its directions are the wrong ones.`,
        ro: `${RO[side].The} arată energie livrată noaptea, deci sensurile lui sunt cele greșite.`,
      }
    : { en: "The figures do not show which side is wrong.", ro: "Cifrele nu arată care parte greșește." };
  const toMend = new Set(swapped);
  return {
    cause: {
      code: "swapped_direction",
      message: {
        en: `One side's import matches the other's export. ${blame.en}`,
        ro: `Energia preluată la o parte se potrivește cu cea livrată la cealaltă. ${blame.ro}`,
      },
      movesMoney: side !== "gateway",
      span: extentOf(swapped),
      evidence: { side: side ?? null, intervals: swapped.length },
    },
    rest: rows.map((row) => (toMend.has(row) ? uncrossed(row) : row)),
  };
};

function isCrossed({ import: taken, export: given }: Row): boolean | undefined {
  if (!taken || !given) return undefined;
  const crossed =
    isClose(taken.distributorWh, given.gatewayWh) && isClose(given.distributorWh, taken.gatewayWh);
  return crossed && agrees(taken) && agrees(given) ? undefined : crossed;
}

function uncrossed(row: Row): Row {
  if (!row.import || !row.export) return row;
  return {
    ...row,
    import: { ...row.import, gatewayWh: row.export.gatewayWh },
    export: { ...row.export, gatewayWh: row.import.gatewayWh },
  };
}

function nightExporter(rows: Row[], timeZone: string): SideName | undefined {
  // One offset serves: these hours are dark on either side of a clock change.
  const offsetMs = IANAZone.create(timeZone).offset(extentOf(rows).startMs) * MINUTE_MS;
  const night = rows.filter(
    (row) => lengthMs(row) <= HOUR_MS && new Date(row.startMs + offsetMs).getUTCHours() < 3,
  );
  const exported = totalOf(night, "export");
  const bothWh = sum(SIDES, (side) => exported[`${side}Wh`]);
  return SIDES.find((side) => exported[`${side}Wh`] > 0.98 * bothWh);
}
