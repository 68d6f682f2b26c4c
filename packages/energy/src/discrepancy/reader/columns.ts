import { type ByDirection, byDirection, DIRECTIONS, type Direction } from "../intervals.ts";
import { looksLikeClock, looksLikeDate } from "./dates.ts";
import { looksLikeNumber } from "./numbers.ts";
import { type FileOptions, UNITS, type Unit } from "./options.ts";
import { quoted, UnreadableFile } from "./refusal.ts";
import type { Sheet } from "./sheet.ts";
import { wordsOf } from "./words.ts";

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
  values: ByDirection<ValueColumn | undefined>;
  serial: Column | undefined;
  estimated: Column | undefined;
}

export const START = /\b(start|begin|from|inceput|de la)\b/;
export const END = /\b(end|ending|to|until|sfarsit|pana)\b/;

const NAMES: ByDirection<RegExp> = {
  import: /\b(import\w*|grid supply|from grid|preluat\w*|absorbit\w*|ea|1 8 0)\b/,
  export: /\b(export\w*|feed ?in|to grid|inject\w*|livrat\w*|eap|2 8 0)\b/,
};
const PRODUCTION = /\b(generat\w*|produc\w*|pv|solar)\b/;
const NOT_ENERGY = /\b(k?varh?|reactiv\w*|price|pret|cost|lei|ron|eur)\b/;
const INDEX = /\b(index\w*|cumula\w*|[12] 8 0)\b/;

export function columnsOf({ header, rows }: Sheet, options: FileOptions): Columns {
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

  const found = byDirection((direction) => {
    const given = options[direction];
    if (given === undefined) return recognised(candidates, direction);
    return given.toLowerCase() === "none" ? undefined : chosen(all, direction, given);
  });
  const spare = candidates.filter(
    (column) => column !== found.import && column !== found.export && looksLikeNumber(column.sample),
  );
  const open = DIRECTIONS.filter((direction) => !found[direction] && options[direction] === undefined);
  if (
    (!found.import && !found.export) ||
    found.import === found.export ||
    (open.length > 0 && spare.length > 0)
  ) {
    const asked = open.length > 0 ? open : DIRECTIONS;
    const flags = asked.map((direction) => `--${direction}`).join(" and ");
    throw new UnreadableFile(
      `line ${header.line}: it is not clear which of ${listed(all)} is the ${asked.join(" and which the ")}. Give ${flags}: a name, a number or none.`,
    );
  }

  const clock = time.sample.includes(":")
    ? undefined
    : oneOfTimes(all.filter(({ sample }) => looksLikeClock(sample)));
  const values = byDirection(
    (direction) => found[direction] && described(found[direction], header.line, options),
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

function recognised(columns: Column[], direction: Direction): Column | undefined {
  let named = columns.filter(({ words }) => NAMES[direction].test(words));
  // Beside a production column, consumption is the house's own and not what came from the grid.
  if (named.length === 0 && direction === "import" && !columns.some(({ words }) => PRODUCTION.test(words))) {
    named = columns.filter(({ words }) => /\bconsum/.test(words));
  }
  if (named.length > 1)
    throw new UnreadableFile(`${listed(named)} could each be the ${direction}. Give --${direction}.`);
  return named[0];
}

function described(column: Column, line: number, options: FileOptions): ValueColumn {
  const words = column.words.split(" ");
  const stated = [...UNITS, "MWh", "MW"].find((unit) => words.includes(unit.toLowerCase()));
  const wanted = options.own.unit ?? stated ?? options.unit;
  const unit = UNITS.find((known) => known === wanted);
  if (!unit) {
    const problem = stated ? `is in ${stated}, which is not read` : "has no unit";
    throw new UnreadableFile(
      `line ${line}: column ${quoted(column.name)} ${problem}. Give its unit (${UNITS.join(", ")}), as in --unit kWh or --unit ${options.side}=kWh.`,
    );
  }
  const isIndex = options.values ? options.values === "index" : INDEX.test(column.words);
  if (isIndex && !unit.endsWith("h"))
    throw new UnreadableFile(
      `column ${quoted(column.name)} cannot be an index in ${unit}. Check --unit and --values.`,
    );
  return { ...column, unit, isIndex };
}
