import type { IntervalMinutes, Side } from "../data.ts";
import type { ByDirection } from "../intervals.ts";
import { byDirection, DAY_MS, DIRECTIONS, MINUTE_MS, sum, usualStepMs } from "../intervals.ts";
import type { ValueColumn } from "./columns.ts";
import { type Columns, columnsOf } from "./columns.ts";
import { readStamps, type Stamp, startOfRange } from "./dates.ts";
import { type Entry, endsOf, sideOf } from "./entries.ts";
import { refuseFalseIndex, refuseHiddenIndex } from "./indexes.ts";
import { momentsOf, stampOf } from "./moments.ts";
import { END, START } from "./names.ts";
import { decimalMarkOf, readKwh } from "./numbers.ts";
import type { FileOptions } from "./options.ts";
import { type Cell, refuseCell, UnreadableFile } from "./refusal.ts";
import type { Sample } from "./resample.ts";
import { addedUp, indexesAt, intervalFor, quartersOf } from "./resample.ts";
import { cellOf, type Line, type Sheet } from "./sheet.ts";

export interface FileSide {
  side: Side;
  /** Set when its timestamps were taken as starts on no evidence. Equal for files with the same timestamps. */
  doubt?: string;
}

const DAY_MINUTES = DAY_MS / MINUTE_MS;

/** An ordinary table, with one row for each timestamp. */
export function readTable(sheet: Sheet, options: FileOptions): FileSide {
  const columns = columnsOf(sheet, options);
  const { rows, stamps, isRange } = oldestFirst(sheet, columns, options);
  const used = DIRECTIONS.flatMap((direction) => columns.values[direction]);
  const isIndex = used.some((column) => column.isIndex);
  if (used.some((column) => column.isIndex !== isIndex))
    throw new UnreadableFile(
      "only some of its columns are indexes. Name columns of one kind with --import and --export.",
    );

  const stepMinutes = (usualStepMs(stamps.map(({ wallMs }) => wallMs)) ?? 0) / MINUTE_MS;
  const cellsOf = ({ at }: ValueColumn): Cell[] => rows.map((row) => cellOf(row, at));
  const mark =
    options.decimal ??
    decimalMarkOf(used.flatMap(cellsOf), !isIndex && used.every(({ unit }) => /^[kM]/.test(unit)));
  const kwh = new Map(
    used.map((column) => [
      column,
      cellsOf(column).map((cell) => readKwh(cell, mark, column.unit, stepMinutes)),
    ]),
  );
  for (const [{ name, unit }, values] of kwh) {
    const known = values.filter((value) => value !== null);
    if (isIndex) refuseFalseIndex(name, known);
    else if (!options.values && unit.endsWith("h")) refuseHiddenIndex(name, known, stepMinutes / 60 || 1);
  }

  const isDaily = stepMinutes === DAY_MINUTES && !isIndex;
  const minutes = isIndex || isDaily ? undefined : minutesOf(stepMinutes, sheet);
  const stepMs = minutes ? stepMinutes * MINUTE_MS : 0;
  const timeWords = `${columns.time.words} ${columns.clock?.words ?? ""}`;
  const isUtc = /\b(utc|gmt)\b(?! \d)/.test(timeWords);
  const zone = isUtc ? { zone: "UTC", zoneGiven: true } : options;
  const placed = isUtc ? stamps.map((stamp) => ({ ...stamp, offsetMs: stamp.offsetMs ?? 0 })) : stamps;
  const stamp =
    !minutes || isRange
      ? "start"
      : (statedStamp(timeWords) ?? options.stamp ?? stampOf(placed, stepMs, options.zone));

  const moments = momentsOf(
    isDaily ? stamps.map((day) => atDayStart(day, options)) : stamps,
    stamp === "end" ? stepMs : 0,
    zone,
  );

  const entries = rows.flatMap((row, index): Entry[] => {
    const atMs = moments[index];
    if (typeof atMs !== "number") return [];
    return [
      {
        line: row.line,
        atMs,
        kwh: byDirection((direction) =>
          totalOf(
            columns.values[direction].map((column) => kwh.get(column)?.[index] ?? null),
            isIndex,
          ),
        ),
        serial: columns.serial && cellOf(row, columns.serial.at).text,
        estimated: columns.estimated && isYes(cellOf(row, columns.estimated.at)),
      },
    ];
  });

  if (isIndex && (sheet.isChangeLog || stepMinutes < 15) && stepMinutes > 0) {
    const samplesOf = (column: ValueColumn): Sample[] =>
      cellsOf(column).flatMap(({ text }, index) => {
        const atMs = moments[index];
        return text && typeof atMs === "number" ? { atMs, kwh: kwh.get(column)?.[index] ?? null } : [];
      });
    const samples = byDirection((direction) => columns.values[direction].map(samplesOf));
    return { side: sideOf(onQuarters(entries, samples, sheet.isChangeLog ?? false), "index") };
  }
  if (!minutes) return { side: sideOf(entries, isIndex ? "index" : "day") };

  const side = sideOf(stepMinutes < minutes ? addedUp(entries, stepMinutes, minutes) : entries, minutes);
  // With rows of a few minutes, which end of one its timestamp marks makes next to no difference.
  return {
    side,
    doubt: stamp || stepMinutes <= 5 ? undefined : `${moments[0]} ${moments.at(-1)} ${minutes}`,
  };
}

/** One tariff's cell may be empty while another's counts. An index is known only with all its parts. */
function totalOf(parts: (number | null)[], needsAll: boolean): number | null {
  const known = parts.filter((part) => part !== null);
  return known.length === 0 || (needsAll && known.length < parts.length) ? null : sum(known, (part) => part);
}

function onQuarters(entries: Entry[], samples: ByDirection<Sample[][]>, isChangeLog: boolean): Entry[] {
  const [first, last] = endsOf(entries);
  const moments = quartersOf(first.atMs, last.atMs);
  const indexes = byDirection((direction) =>
    samples[direction].map((part) => indexesAt(moments, part, isChangeLog)),
  );
  return moments.map((atMs, nth) => ({
    line: first.line,
    atMs,
    kwh: byDirection((direction) =>
      totalOf(
        indexes[direction].map((part) => part[nth] ?? null),
        true,
      ),
    ),
  }));
}

/** A day's total is for the day that it is dated, whatever time stands beside it, unless its stamp is said to be its end. */
function atDayStart(stamp: Stamp, options: FileOptions): Stamp {
  if (stamp.offsetMs !== undefined && options.stamp !== "end") return stamp;
  const wallMs = stamp.wallMs - (options.stamp === "end" ? MINUTE_MS : 0);
  return { ...stamp, wallMs: wallMs - (wallMs % DAY_MS) };
}

function oldestFirst(
  { header, rows }: Sheet,
  { time, clock }: Columns,
  options: FileOptions,
): { rows: Line[]; stamps: Stamp[]; isRange: boolean } {
  const last = (clock ?? time).sample;
  const isRange = startOfRange(last) !== last;
  const stamps = readStamps(
    rows.map((row) => {
      const cell = cellOf(row, time.at);
      return {
        ...cell,
        text: clock ? `${cell.text} ${startOfRange(cellOf(row, clock.at).text)}` : startOfRange(cell.text),
      };
    }),
    options.dates,
  );
  const width = header.cells.findLastIndex(Boolean) + 1;
  const ragged = rows.find(({ cells }) => cells.length < width || cells.slice(width).some(Boolean));
  if (ragged) {
    const text = ragged.cells.join(" | ");
    throw refuseCell(
      { line: ragged.line, text },
      `has ${ragged.cells.length} cells, and the header has ${width}.`,
    );
  }
  const newestFirst = (stamps[0]?.wallMs ?? 0) > (stamps.at(-1)?.wallMs ?? 0);
  return newestFirst
    ? { rows: rows.toReversed(), stamps: stamps.toReversed(), isRange }
    : { rows, stamps, isRange };
}

function minutesOf(stepMinutes: number, { isChangeLog }: Sheet): IntervalMinutes {
  if (isChangeLog)
    throw new UnreadableFile(
      "a history of changes can be read only for running totals of energy. Export those sensors instead.",
    );
  const minutes = stepMinutes > 0 && intervalFor(stepMinutes);
  if (minutes) return minutes;
  const problem = stepMinutes ? `its rows are ${stepMinutes} minutes apart` : "it has only one timestamp";
  throw new UnreadableFile(
    `${problem}, and a row must be a day, an hour or an even part of one. Export it in such intervals.`,
  );
}

const statedStamp = (words: string): FileOptions["stamp"] =>
  START.test(words) ? "start" : END.test(words) ? "end" : undefined;

function isYes(cell: Cell): boolean {
  if (/^(1|true|yes|y|da|x|estimat(ed)?)$/i.test(cell.text)) return true;
  if (/^(|0|false|no|n|nu)$/i.test(cell.text)) return false;
  throw refuseCell(cell, "does not say whether the value is estimated. Write yes or no.");
}
