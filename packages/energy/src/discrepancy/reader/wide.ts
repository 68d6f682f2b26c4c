import { INTERVAL_MINUTES, type IntervalMinutes, type Side } from "../data.ts";
import { DAY_MS, DIRECTIONS, type Direction, MINUTE_MS } from "../intervals.ts";
import {
  type Clock,
  clockIn,
  looksLikeClock,
  looksLikeDate,
  readStamps,
  type Stamp,
  startOfRange,
} from "./dates.ts";
import { type Entry, sideOf } from "./entries.ts";
import { areParts, directionIn, NOT_ENERGY, unitIn, wordsOf } from "./names.ts";
import { decimalMarkOf, isMissing, readKwh } from "./numbers.ts";
import type { FileOptions } from "./options.ts";
import type { Cell } from "./refusal.ts";
import { quoted, refuseCell, UnreadableFile } from "./refusal.ts";
import { cellOf, type Line, type Sheet } from "./sheet.ts";

interface DayRow {
  day: Stamp;
  direction: Direction;
  /** The register's name. Those of one direction are its tariffs. */
  words: string;
  kwh: (number | null)[];
}

/** The columns of a day's intervals, in order. */
interface Slots {
  columns: number[];
  minutes: IntervalMinutes | undefined;
  /** Columns that are named by the clock keep their hours when the clocks change. */
  byClock: boolean;
}

const NUMBERED = /^(?:(q|h|ora|hour|interval|int|periodo|p) ?)?(\d{1,3})(?: k?wh)?$/;
const FEWEST_SLOTS = 23;

function slotsOf({ header }: Sheet): Slots | undefined {
  const names = header.cells.map(wordsOf);
  const minutesFor = (count: number): IntervalMinutes | undefined =>
    INTERVAL_MINUTES.find((minutes) => count >= 1440 / minutes && count <= 1500 / minutes);
  const clocks = header.cells.flatMap((name, at) => (looksLikeClock(startOfRange(name)) ? at : []));
  if (clocks.length >= FEWEST_SLOTS) {
    const minutes = minutesFor(clocks.length);
    const times = clocks
      .map((at) =>
        startOfRange(header.cells[at] ?? "")
          .split(":")
          .map(Number),
      )
      .map(([hour = 0, minute = 0]) => hour * 60 + minute);
    // The names may mark starts or ends, and either way the first column is the day's first interval.
    const [first = 0] = times;
    const isWholeDay =
      minutes &&
      first <= minutes &&
      times.every((time, nth) => time % 1440 === (first + nth * minutes) % 1440);
    return { columns: clocks, minutes: isWholeDay ? minutes : undefined, byClock: true };
  }

  const numbered = names.flatMap((name, at) =>
    NUMBERED.test(name) ? { at, nth: Number(NUMBERED.exec(name)?.[2]) } : [],
  );
  if (numbered.length < FEWEST_SLOTS && !(names.includes("frecventa") && names.includes("q1")))
    return undefined;
  numbered.sort((a, b) => a.nth - b.nth);
  const first = Math.min(numbered[0]?.nth ?? 1, 1);
  const gap = numbered.findIndex(({ nth }, index) => nth !== first + index);
  if (gap >= 0) throw new UnreadableFile(`its header has no Q${first + gap}, or has a Q column twice.`);
  return { columns: numbered.map(({ at }) => at), minutes: minutesFor(numbered.length), byClock: false };
}

/** Whether it has a row for each day, with a column for each interval. */
export function isWide(sheet: Sheet): boolean {
  try {
    return slotsOf(sheet) !== undefined;
  } catch {
    return true;
  }
}

/** A row for each day and register, with the day's intervals from local midnight side by side. */
export function readWide(sheet: Sheet, options: FileOptions): Side {
  const { header, rows: all, title } = sheet;
  const slots = slotsOf(sheet) ?? { columns: [], minutes: undefined, byClock: false };
  const names = header.cells.map(wordsOf);
  const others = [...names.keys()].filter((at) => !slots.columns.includes(at));
  const columnWith = (test: (text: string) => unknown): number | undefined =>
    others.find((at) => all.some(({ cells }) => cells[at] && test(cells[at])));
  const dayColumn =
    columnWith((text) => looksLikeDate(text) && /\D/.test(text)) ?? columnWith(looksLikeDate) ?? 0;
  const unitColumn = columnWith((text) => unitIn(wordsOf(text))?.toLowerCase() === wordsOf(text));
  const registerColumn =
    others.find((at) =>
      /^(marime|sens|registru|register|channel|direction|tip|type)$/.test(names[at] ?? ""),
    ) ?? columnWith((text) => directionIn(wordsOf(text)));

  // Rețele Electrice's exports name no unit, and are in kWh. The hourly one, with "Zi" alone, is of the import.
  const isRetele =
    names[dayColumn] === "zi" && (names.includes("marime") || (others.length === 1 && slots.minutes === 60));
  const words = `${title} ${others.map((at) => names[at]).join(" ")}`;
  const ofAll = options.direction ?? directionIn(words) ?? (isRetele ? "import" : undefined);
  if (registerColumn === undefined && !ofAll)
    throw new UnreadableFile(
      `it does not say which way its energy went. Give --direction import or --direction export.`,
    );

  const rows = all.flatMap((row) => {
    const direction =
      registerColumn === undefined ? ofAll : directionOf(cellOf(row, registerColumn), options);
    if (!direction) return [];
    const stated = unitIn(
      unitColumn === undefined
        ? `${words} ${names[slots.columns[0] ?? 0]}`
        : wordsOf(cellOf(row, unitColumn).text),
    );
    const unit = options.own.unit ?? stated ?? (isRetele ? "kWh" : options.unit);
    if (!unit)
      throw new UnreadableFile(`line ${row.line} has no unit. Give it, as in --unit ${options.side}=kWh.`);
    const register = registerColumn === undefined ? "" : wordsOf(cellOf(row, registerColumn).text);
    return { ...row, direction, unit, words: register, values: valuesOf(row, slots.columns, names) };
  });
  const minutes = names.includes("frecventa") ? minutesOf(rows, names.indexOf("frecventa")) : slots.minutes;
  if (!minutes)
    throw new UnreadableFile(
      `line ${header.line}: its columns are not one whole day of 15, 30 or 60 minutes each.`,
    );
  for (const direction of DIRECTIONS) {
    const registers = new Set(rows.flatMap((row) => (row.direction === direction ? row.words : [])));
    if (registers.size > 1 && !areParts([...registers].map((words) => ({ words }))))
      throw new UnreadableFile(
        `${[...registers].map(quoted).join(" and ")} could each be the ${direction}. Give --${direction} ${options.side}=NAME.`,
      );
  }
  const mark =
    options.decimal ??
    decimalMarkOf(
      rows.flatMap(({ values }) => values),
      rows.every(({ unit }) => /^[kM]/.test(unit)),
    );
  const days = readStamps(
    rows.map((row) => cellOf(row, dayColumn)),
    options.dates,
  );

  const byDay = new Map<number, DayRow[]>();
  days.forEach((day, index) => {
    const row = rows[index];
    if (!row) return;
    if (day.wallMs % DAY_MS !== 0) throw refuseCell(day, "must be a day, with no time.");
    const { direction, words } = row;
    const kwh = row.values.map((cell) => readKwh(cell, mark, row.unit, minutes));
    const known = kwh.filter((value) => value !== null);
    if (
      options.values === "index" ||
      (!options.values && known.length >= FEWEST_SLOTS && isRunningTotal(known))
    )
      throw refuseCell(
        day,
        "has indexes side by side, which are not read. Export the energy of each interval.",
      );
    const earlier = byDay.get(day.wallMs) ?? [];
    const tariff = earlier.find((other) => other.direction === direction && other.words !== words);
    if (!tariff) byDay.set(day.wallMs, [...earlier, { day, direction, words, kwh }]);
    else
      for (const [nth, value] of kwh.entries())
        if (value !== null) tariff.kwh[nth] = (tariff.kwh[nth] ?? 0) + value;
  });
  const clock = clockIn(options.zone);
  const entries = [...byDay].flatMap(([dayMs, day]) =>
    entriesOf(
      day,
      startsOf(day, dayMs, minutes * MINUTE_MS, clock, {
        ...options,
        dst: options.dst ?? (slots.byClock ? "clock" : undefined),
      }),
    ),
  );
  return sideOf(entries, minutes);
}

const isRunningTotal = (values: number[]): boolean =>
  values.every((value, nth) => value >= (values[nth - 1] ?? 0)) && new Set(values).size > 6;

function directionOf(cell: Cell, { own }: FileOptions): Direction | undefined {
  const words = wordsOf(cell.text);
  const known = directionIn(words);
  const named = DIRECTIONS.find(
    (direction) => own[direction] !== undefined && wordsOf(own[direction]) === words,
  );
  if (named || (known && own[known] === undefined)) return named ?? known;
  if (NOT_ENERGY.test(words) || words.startsWith("er") || (words && (own.import || own.export)))
    return undefined;
  throw refuseCell(
    cell,
    "is not a known register (EA, EAP or reactive ER…). Name the ones to read, as in --import distributor=EA.",
  );
}

/** The header may stop at the usual day's last interval although autumn's long day goes on. */
function valuesOf(row: Line, slots: number[], names: string[]): Cell[] {
  const columns = [...slots];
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
