import { type ByDirection, byDirection, DIRECTIONS, type Direction } from "../intervals.ts";
import { looksLikeClock, looksLikeDate, startOfRange } from "./dates.ts";
import {
  areParts,
  byDirectionAmong,
  directionIn,
  INDEX,
  isWhole,
  NOT_ENERGY,
  START,
  unitIn,
  wordsOf,
} from "./names.ts";
import { looksLikeNumber } from "./numbers.ts";
import { type FileOptions, UNITS, type Unit } from "./options.ts";
import { quoted, UnreadableFile } from "./refusal.ts";
import type { Sheet } from "./sheet.ts";

export interface Column {
  at: number;
  name: string;
  words: string;
  /** Its first value. */
  sample: string;
}

export interface ValueColumn extends Column {
  unit: Unit;
  isIndex: boolean;
}

export interface Columns {
  time: Column;
  /** The time of day, where it stands apart from the date. */
  clock: Column | undefined;
  /** A direction with several columns is their sum. */
  values: ByDirection<ValueColumn[]>;
  serial: Column | undefined;
  estimated: Column | undefined;
}

export function columnsOf(
  { header, rows, title, isChangeLog = false }: Sheet,
  options: FileOptions,
): Columns {
  const all = header.cells.map((name, at) => ({
    at,
    name,
    words: wordsOf(name),
    sample: rows.find(({ cells }) => cells[at])?.cells[at] ?? "",
  }));
  const time = options.time === undefined ? timeColumn(all) : chosen(all, "time", options.time);
  const serial = all.find(({ words }) => /\b(serial|serie|seria)\b/.test(words));
  const estimated = all.find(({ words }) => /^(is )?estimat(ed)?$/.test(words));
  const candidates = all.filter(
    (column) => ![time, serial, estimated].includes(column) && !NOT_ENERGY.test(column.words),
  );

  const named = byDirectionAmong(candidates);
  const numeric = candidates.filter(({ sample }) => looksLikeNumber(sample));
  // A lone column of values may get its direction from the title above it.
  const ofAll =
    numeric.length === 1 &&
    !directionIn(numeric[0]?.words ?? "") &&
    (options.direction ?? directionIn(title));
  const found = byDirection((direction) => {
    const given = options[direction];
    if (given !== undefined) return given.toLowerCase() === "none" ? [] : chosenParts(all, direction, given);
    return ofAll === direction ? numeric : oneQuantity(named[direction], direction);
  });
  const used = [...found.import, ...found.export];
  const open = DIRECTIONS.filter(
    (direction) => found[direction].length === 0 && options[direction] === undefined,
  );
  const hasSpare = numeric.some(
    (column) => !used.includes(column) && !named.import.includes(column) && !named.export.includes(column),
  );
  if (used.length === 0 || new Set(used).size < used.length || (open.length > 0 && hasSpare)) {
    const asked = open.length > 0 ? open : DIRECTIONS;
    const flags = asked.map((direction) => `--${direction}`).join(" and ");
    throw new UnreadableFile(
      `line ${header.line}: it is not clear which of ${listed(all)} is the ${asked.join(" and which the ")}. Give ${flags}: a name, a number or none.`,
    );
  }

  const clock = time.sample.includes(":")
    ? undefined
    : oneOfTimes(all.filter(({ sample }) => looksLikeClock(startOfRange(sample))));
  const unitColumn = all.find(({ sample }) => unitIn(wordsOf(sample))?.toLowerCase() === wordsOf(sample));
  const units = new Set(
    unitColumn ? rows.map(({ cells }) => wordsOf(cells[unitColumn.at] ?? "")).filter(Boolean) : [title],
  );
  const sheetUnit = units.size === 1 ? unitIn([...units].join()) : undefined;
  if (units.size > 1)
    throw new UnreadableFile(
      `column ${quoted(unitColumn?.name ?? "")} has several units. Keep one in a file.`,
    );
  const values = byDirection((direction) =>
    found[direction].map((column) =>
      described(column, header.line, { unit: sheetUnit, isChangeLog }, options),
    ),
  );
  return { time, clock, values, serial, estimated };
}

const listed = (columns: Column[]): string =>
  columns
    .slice(0, 12)
    .map(({ name }) => quoted(name))
    .join(", ");

const oneOfTimes = (columns: Column[]): Column | undefined =>
  columns.length === 1 ? columns[0] : columns.find(({ words }) => START.test(words));

function timeColumn(all: Column[]): Column {
  const dated = all.filter(({ sample }) => looksLikeDate(sample));
  // A long id or serial can look like a date without its marks.
  const plain = dated.filter(({ sample }) => /\D/.test(sample));
  const column = oneOfTimes(plain.length > 0 ? plain : dated);
  if (!column)
    throw new UnreadableFile(`it is not clear which of ${listed(all)} is the timestamp. Give --time.`);
  return column;
}

function chosen(all: Column[], option: string, given: string): Column {
  const named = all.filter(({ words }) => words === wordsOf(given));
  const column = named.length === 1 ? named[0] : all[Number(given) - 1];
  if (column) return column;
  throw new UnreadableFile(
    `--${option} ${quoted(given)} is not exactly one of the columns ${listed(all)}. For one side only, write --${option} gateway=NAME.`,
  );
}

/** "3+4" names two columns, unless one has that very name. */
const chosenParts = (all: Column[], option: string, given: string): Column[] =>
  (all.some(({ words }) => words === wordsOf(given)) ? [given] : given.split("+")).map((part) =>
    chosen(all, option, part.trim()),
  );

/** Tariffs and phases are added up, unless their total stands beside them. Energy is taken before power. */
function oneQuantity(all: Column[], direction: Direction): Column[] {
  const energies = all.filter(({ words }) => unitIn(words)?.endsWith("h"));
  const named = energies.length > 0 && all.every(({ words }) => unitIn(words)) ? energies : all;
  if (named.length < 2 || areParts(named)) return named;
  const [wholes, parts] = [named.filter(isWhole), named.filter((column) => !isWhole(column))];
  if (wholes.length === 1 && parts.length > 1 && areParts(parts)) return wholes;
  throw new UnreadableFile(
    `${listed(named)} could each be the ${direction}. Give --${direction}: the one that is all of it, or its parts as ${named.map(({ at }) => at + 1).join("+")}.`,
  );
}

function described(
  column: Column,
  line: number,
  sheet: { unit: Unit | undefined; isChangeLog: boolean },
  options: FileOptions,
): ValueColumn {
  const unit = options.own.unit ?? unitIn(column.words) ?? sheet.unit ?? options.unit;
  if (!unit)
    throw new UnreadableFile(
      `line ${line}: column ${quoted(column.name)} has no unit. Give its unit (${UNITS.join(", ")}), as in --unit kWh or --unit ${options.side}=kWh.`,
    );
  const isIndex = options.values
    ? options.values === "index"
    : INDEX.test(column.words) || (sheet.isChangeLog && unit.endsWith("h"));
  if (isIndex && !unit.endsWith("h"))
    throw new UnreadableFile(
      `column ${quoted(column.name)} cannot be an index in ${unit}. Check --unit and --values.`,
    );
  return { ...column, unit, isIndex };
}
