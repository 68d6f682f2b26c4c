import { INTERVAL_MINUTES, type IntervalMinutes, type Side } from "../data.ts";
import { byDirection, DIRECTIONS, MINUTE_MS, usualStepMs } from "../intervals.ts";
import { type Columns, columnsOf, END, START } from "./columns.ts";
import { readStamps, type Stamp } from "./dates.ts";
import { type Entry, sideOf } from "./entries.ts";
import { momentsOf, stampOf } from "./moments.ts";
import { decimalMarkOf, readKwh } from "./numbers.ts";
import type { FileOptions } from "./options.ts";
import { type Cell, quoted, refuseCell, UnreadableFile } from "./refusal.ts";
import { cellOf, type Line, type Sheet } from "./sheet.ts";

export interface FileSide {
  side: Side;
  /** Set when its timestamps were taken as starts on no evidence. Equal for files with the same timestamps. */
  doubt?: string;
}

/** An ordinary table, with one row for each timestamp. */
export function readTable(sheet: Sheet, options: FileOptions): FileSide {
  const columns = columnsOf(sheet, options);
  const { rows, stamps } = oldestFirst(sheet, columns, options);
  const used = DIRECTIONS.flatMap((direction) => columns.values[direction] ?? []);
  const isIndex = used.some((column) => column.isIndex);
  if (used.some((column) => column.isIndex !== isIndex))
    throw new UnreadableFile("only one of its two columns is an index. Give --values.");

  const minutes = isIndex ? undefined : minutesOf(stamps);
  const stepMs = (minutes ?? 0) * MINUTE_MS;
  const timeWords = `${columns.time.words} ${columns.clock?.words ?? ""}`;
  const stamp = isIndex
    ? "start"
    : (statedStamp(timeWords) ?? options.stamp ?? stampOf(stamps, stepMs, options.zone));
  const zone = /\b(utc|gmt)\b(?! \d)/.test(timeWords) ? { zone: "UTC", zoneGiven: true } : options;
  const moments = momentsOf(stamps, stamp === "end" ? stepMs : 0, zone);

  const cells = used.flatMap(({ at }) => rows.map((row) => cellOf(row, at)));
  const mark =
    options.decimal ?? decimalMarkOf(cells, !isIndex && used.every(({ unit }) => unit.startsWith("k")));
  const entries = rows.flatMap((row, index): Entry[] => {
    const atMs = moments[index];
    if (typeof atMs !== "number") return [];
    const kwh = byDirection((direction) => {
      const column = columns.values[direction];
      return column && readKwh(cellOf(row, column.at), mark, column.unit, minutes ?? 0);
    });
    const serial = columns.serial && cellOf(row, columns.serial.at).text;
    return [
      {
        line: row.line,
        atMs,
        kwh,
        serial,
        estimated: columns.estimated && isYes(cellOf(row, columns.estimated.at)),
      },
    ];
  });
  if (!isIndex && !options.values) refuseHiddenIndex(entries, columns);
  return {
    side: sideOf(entries, minutes),
    doubt: stamp ? undefined : `${moments[0]} ${moments.at(-1)} ${minutes}`,
  };
}

function oldestFirst(
  { header, rows }: Sheet,
  { time, clock }: Columns,
  options: FileOptions,
): { rows: Line[]; stamps: Stamp[] } {
  const stamps = readStamps(
    rows.map((row) => {
      const cell = cellOf(row, time.at);
      return clock ? { ...cell, text: `${cell.text} ${cellOf(row, clock.at).text}` } : cell;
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
  return newestFirst ? { rows: rows.toReversed(), stamps: stamps.toReversed() } : { rows, stamps };
}

function minutesOf(stamps: Stamp[]): IntervalMinutes {
  const stepMs = usualStepMs(stamps.map(({ wallMs }) => wallMs));
  const minutes = INTERVAL_MINUTES.find((known) => known * MINUTE_MS === stepMs);
  if (minutes) return minutes;
  const problem = stepMs ? `its rows are ${stepMs / MINUTE_MS} minutes apart` : "it has only one timestamp";
  throw new UnreadableFile(
    `${problem}, and intervals must be 15, 30 or 60 minutes long. For a running index, give --values index.`,
  );
}

const statedStamp = (words: string): FileOptions["stamp"] =>
  START.test(words) ? "start" : END.test(words) ? "end" : undefined;

function isYes(cell: Cell): boolean {
  if (/^(1|true|yes|y|da|x|estimat(ed)?)$/i.test(cell.text)) return true;
  if (/^(|0|false|no|n|nu)$/i.test(cell.text)) return false;
  throw refuseCell(cell, "does not say whether the value is estimated. Write yes or no.");
}

/** A register read as each interval's energy would be wrong by thousands of times. */
function refuseHiddenIndex(entries: Entry[], { values }: Columns): void {
  for (const direction of DIRECTIONS) {
    const kwh = entries.flatMap((entry) => entry.kwh[direction] ?? []);
    const steps = kwh.slice(1).map((value, index) => value - (kwh[index] ?? 0));
    const rises = steps.filter((step) => step > 0).length;
    const falls = steps.filter((step) => step < 0).length;
    if (rises >= 6 && falls <= rises / 20) {
      throw new UnreadableFile(
        `column ${quoted(values[direction]?.name ?? "")} keeps rising, like a meter's index. Give --values index or --values interval.`,
      );
    }
  }
}
