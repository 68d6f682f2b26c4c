import { INTERVAL_MINUTES, type IntervalMinutes, type Side } from "../data.ts";
import { DAY_MS, DIRECTIONS, type Direction, MINUTE_MS } from "../intervals.ts";
import { type Clock, clockIn, readStamps, type Stamp } from "./dates.ts";
import { type Entry, sideOf } from "./entries.ts";
import { decimalMarkOf, isMissing, readKwh } from "./numbers.ts";
import type { FileOptions } from "./options.ts";
import { refuseCell, UnreadableFile } from "./refusal.ts";
import { cellOf, type Line, type Sheet } from "./sheet.ts";
import { wordsOf } from "./words.ts";

const KEYS = ["zi", "frecventa", "marime", "q1"];
const REGISTERS = { import: "EA", export: "EAP" };

interface DayRow {
  day: Stamp;
  direction: Direction;
  kwh: (number | null)[];
}

export function isWide({ header }: Sheet): boolean {
  const names = header.cells.map(wordsOf);
  return KEYS.every((key) => names.includes(key));
}

/** The distributor's export: a row for each day and register, with kWh from local midnight in Q1, Q2… */
export function readWide({ header, rows: all }: Sheet, options: FileOptions): Side {
  const names = header.cells.map(wordsOf);
  const rows = all.flatMap((row) => {
    const direction = directionOf(row, names.indexOf("marime"), options);
    return direction ? { ...row, direction, values: valuesOf(row, names) } : [];
  });
  const minutes = minutesOf(rows, names.indexOf("frecventa"));
  const unit = options.own.unit ?? "kWh";
  const mark =
    options.decimal ??
    decimalMarkOf(
      rows.flatMap(({ values }) => values),
      unit.startsWith("k"),
    );
  const days = readStamps(
    rows.map((row) => cellOf(row, names.indexOf("zi"))),
    options.dates,
  );

  const byDay = new Map<number, DayRow[]>();
  days.forEach((day, index) => {
    const row = rows[index];
    if (!row) return;
    if (day.wallMs % DAY_MS !== 0) throw refuseCell(day, "must be a day, with no time.");
    const kwh = row.values.map((cell) => readKwh(cell, mark, unit, minutes));
    byDay.set(day.wallMs, [...(byDay.get(day.wallMs) ?? []), { day, direction: row.direction, kwh }]);
  });
  const clock = clockIn(options.zone);
  const entries = [...byDay].flatMap(([dayMs, day]) =>
    entriesOf(day, startsOf(day, dayMs, minutes * MINUTE_MS, clock, options)),
  );
  return sideOf(entries, minutes);
}

function directionOf(row: Line, column: number, { own }: FileOptions): Direction | undefined {
  const cell = cellOf(row, column);
  const register = cell.text.toUpperCase();
  const direction = DIRECTIONS.find((known) => (own[known] ?? REGISTERS[known]).toUpperCase() === register);
  if (direction || register.startsWith("ER") || (register && (own.import || own.export))) return direction;
  throw refuseCell(
    cell,
    "is not a known register (EA, EAP or reactive ER…). Name the ones to read, as in --import distributor=EA.",
  );
}

/** The header may stop at Q96 although autumn's long day goes on. */
function valuesOf(row: Line, names: string[]): { line: number; text: string }[] {
  const columns: number[] = [];
  while (names.includes(`q${columns.length + 1}`)) columns.push(names.indexOf(`q${columns.length + 1}`));
  if (names.filter((name) => /^q\d+$/.test(name)).length > columns.length) {
    throw new UnreadableFile(`its header has no Q${columns.length + 1}, or has a Q column twice.`);
  }
  for (let extra = names.findLastIndex(Boolean) + 1; extra < row.cells.length; extra++) columns.push(extra);
  const cells = columns.map((column) => cellOf(row, column));
  return cells.slice(0, cells.findLastIndex(({ text }) => !isMissing(text)) + 1);
}

function minutesOf(rows: Line[], column: number): IntervalMinutes {
  const cells = rows.map((row) => cellOf(row, column));
  const read = (text = ""): number => Number(text.replace(",", "."));
  const minutes = INTERVAL_MINUTES.find((known) => known === read(cells[0]?.text));
  const other = cells.find(({ text }) => read(text) !== minutes);
  if (other) throw refuseCell(other, "must be a Frecventa of 15, 30 or 60, the same on every row.");
  if (!minutes) throw new UnreadableFile("it has no EA or EAP row.");
  return minutes;
}

/** When each Q of a day starts. Null for one that the clock change leaves with no single moment. */
function startsOf(
  rows: DayRow[],
  dayMs: number,
  stepMs: number,
  clock: Clock,
  options: FileOptions,
): (number | null)[] {
  const byClock = Array.from({ length: DAY_MS / stepMs }, (_, index) => clock(dayMs + index * stepMs));
  const elapsed = byClock.flat().sort((a, b) => a - b);
  const layout =
    elapsed.length === byClock.length ? "elapsed" : (options.dst ?? layoutOf(rows, byClock, options.zone));
  const starts =
    layout === "elapsed"
      ? elapsed
      : byClock.map(([first, second]) => (second === undefined ? (first ?? null) : null));

  const exists = (index: number): boolean =>
    layout === "elapsed" ? index < elapsed.length : Boolean(byClock[index]?.length);
  for (const { day, kwh } of rows) {
    const extra = kwh.findIndex((value, index) => value && !exists(index));
    if (extra >= 0) {
      throw refuseCell(
        day,
        `has ${kwh[extra]} in Q${extra + 1}, which that day does not have in ${options.zone}. Check the row, --zone and --dst.`,
      );
    }
  }
  return starts;
}

/** The export's layout on these days is not published, so it is taken only from where the values stand. */
function layoutOf(rows: DayRow[], byClock: number[][], zone: string): "elapsed" | "clock" {
  const count = byClock.flat().length;
  const filled = Math.max(...rows.map(({ kwh }) => kwh.length));
  if (filled === count || filled === 0) return "elapsed";
  const hasEnergy = (where: (index: number) => boolean): boolean =>
    rows.some(({ kwh }) => kwh.some((value, index) => value && where(index)));
  const inLostHour = hasEnergy((index) => byClock[index]?.length === 0);
  const pastTheEnd = hasEnergy((index) => index >= count);
  if (count < byClock.length && inLostHour !== pastTheEnd) return inLostHour ? "elapsed" : "clock";
  const [{ day } = { day: { line: 0, text: "" } }] = rows;
  throw refuseCell(
    day,
    `has ${count} intervals in ${zone}, but values up to Q${filled}. Give --dst elapsed or --dst clock, or the file's --zone.`,
  );
}

/** A register that comes twice on one day gives a second entry for each moment. */
function entriesOf(rows: DayRow[], starts: (number | null)[]): Entry[] {
  const layers: DayRow[][] = [];
  for (const row of rows) {
    const free = layers.find((layer) => layer.every(({ direction }) => direction !== row.direction));
    if (free) free.push(row);
    else layers.push([row]);
  }
  return starts.flatMap((atMs, index) => {
    if (atMs === null) return [];
    const kwh: Entry["kwh"] = {};
    return layers.map((layer) => {
      for (const row of layer) kwh[row.direction] = row.kwh[index] ?? null;
      return { line: layer[0]?.day.line ?? 0, atMs, kwh: { ...kwh } };
    });
  });
}
