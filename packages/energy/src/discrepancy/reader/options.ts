import type { ReadContext } from "@worthit/flow";
import { Info } from "luxon";
import { type DiscrepancyData, Price, type Settings } from "../data.ts";
import type { Direction } from "../intervals.ts";
import { DIRECTIONS, SIDES, type SideName } from "../intervals.ts";
import { quoted, UnreadableFile } from "./refusal.ts";

export const OPTIONS = {
  price: "The price of a kWh: 1.30, or import=1.30,export=0.45",
  meter: "The meter's id, if the names of the two files do not give it",
  swap: "The name of a file whose pair was taken the wrong way round. Give several on separate lines",
  layout:
    "A layout that settings.meters.layouts names. Like all options below, it can be for one side: gateway=shelly",
  unit: "kWh, Wh, MWh, or average kW, W or MW",
  zone: "The time zone of timestamps without an offset (default: the config's)",
  stamp: "Whether a timestamp marks the start or the end of its interval",
  dates: "The order in a date such as 01/02/2026: dmy or mdy",
  decimal: "The decimal mark in a number such as 1.234: point or comma",
  time: "The timestamp's column, by name or number",
  import: "The column of energy taken from the grid, by name or number, or none. 3+4 adds two",
  export: "The column of energy given to the grid, by name or number, or none",
  direction: "For a file of one series that does not say: import or export",
  values: "Whether values are for each interval, or a running index",
  dst: "How Q1, Q2… count on the day that the clocks change: elapsed or clock",
};

export const UNITS = ["kWh", "Wh", "MWh", "kW", "W", "MW"] as const;
export type Unit = (typeof UNITS)[number];

type Given = Record<string, string | undefined>;

export interface FileOptions {
  side: SideName;
  zone: string;
  /** Whether someone named the zone, so that a file which does not keep its clock changes is no surprise. */
  zoneGiven: boolean;
  unit?: Unit;
  stamp?: "start" | "end";
  dates?: "dmy" | "mdy";
  decimal?: "point" | "comma";
  time?: string;
  import?: string;
  export?: string;
  direction?: Direction;
  values?: "interval" | "index";
  dst?: "elapsed" | "clock";
  /** Given for this side by name. Only these overrule what a file says of itself. */
  own: { unit?: Unit; import?: string; export?: string };
}

/** Reads a value such as "a=1,b=2" for the given keys. Returns undefined for a plain value. */
function byKey(value: string, keys: readonly string[]): Map<string, string> | undefined {
  const key = `(?:${keys.join("|")})=`;
  if (!new RegExp(`^${key}`, "i").test(value)) return undefined;
  const parts = value.split(new RegExp(`,\\s*(?=${key})`, "i"));
  return new Map(
    parts.map((part) => [
      part.slice(0, part.indexOf("=")).toLowerCase(),
      part.slice(part.indexOf("=") + 1).trim(),
    ]),
  );
}

const forSide = (side: SideName, value = ""): string | undefined =>
  (byKey(value, SIDES) ? byKey(value, SIDES)?.get(side) : value.trim()) || undefined;

/** The layout that the options name, or else the one whose `files` stands in the file's name. */
function layoutOf(side: SideName, fileName: string, { options, settings }: ReadContext<Settings>): Given {
  const layouts = Object.entries(settings.meters.layouts ?? {});
  const named = forSide(side, options.layout);
  const found = layouts.filter(([name, { files }]) =>
    named ? name === named : files && fileName.toLowerCase().includes(files.toLowerCase()),
  );
  const names = (some: typeof layouts): string => some.map(([name]) => name).join(", ") || "none";
  if (named && found.length === 0)
    throw new UnreadableFile(
      `--layout cannot be ${quoted(named)}. settings.meters.layouts has: ${names(layouts)}.`,
    );
  if (found.length > 1)
    throw new UnreadableFile(`${fileName} fits several layouts: ${names(found)}. Give --layout.`);
  return found[0]?.[1] ?? {};
}

/** An option for this side comes first, then the file's layout, and then an option for both sides. */
export function optionsFor(side: SideName, fileName: string, context: ReadContext<Settings>): FileOptions {
  const { options: given, timeZone } = context;
  const layout = layoutOf(side, fileName, context);
  const own = (name: string): string | undefined =>
    byKey(given[name] ?? "", SIDES)?.get(side) ?? layout[name];
  const text = (name: string): string | undefined => own(name) ?? forSide(side, given[name]);
  const oneOf = <T extends string>(name: string, choices: readonly T[]): T | undefined => {
    const value = text(name);
    const choice = choices.find((known) => known.toLowerCase() === value?.toLowerCase());
    if (value === undefined || choice) return choice;
    throw new UnreadableFile(`--${name} cannot be ${quoted(value)}. Use ${choices.join(" or ")}.`);
  };

  const zone = text("zone");
  if (zone !== undefined && !Info.normalizeZone(zone).isValid) {
    throw new UnreadableFile(
      `--zone cannot be ${quoted(zone)}. Use a name such as Europe/Bucharest, UTC or UTC+2.`,
    );
  }
  const unit = oneOf("unit", UNITS);
  return {
    side,
    zone: zone ?? timeZone,
    zoneGiven: zone !== undefined,
    unit,
    stamp: oneOf("stamp", ["start", "end"]),
    dates: oneOf("dates", ["dmy", "mdy"]),
    decimal: oneOf("decimal", ["point", "comma"]),
    time: text("time"),
    import: text("import"),
    export: text("export"),
    direction: oneOf("direction", DIRECTIONS),
    values: oneOf("values", ["interval", "index"]),
    dst: oneOf("dst", ["elapsed", "clock"]),
    own: { unit: own("unit") ? unit : undefined, import: own("import"), export: own("export") },
  };
}

export function priceFrom({ price }: Given): DiscrepancyData["pricePerKwh"] {
  const example = "--price 1.30, or --price import=1.30,export=0.45";
  if (price === undefined)
    throw new UnreadableFile(`The files do not say what a kWh costs. Give ${example}.`);
  const figure = (text = ""): string | number => {
    const parsed = Price.safeParse(text.trim().replace(",", "."));
    if (parsed.error) throw new UnreadableFile(`--price cannot be ${quoted(price)}. Give ${example}.`);
    return parsed.data;
  };
  const prices = byKey(price, DIRECTIONS);
  return prices
    ? { import: figure(prices.get("import")), export: figure(prices.get("export")) }
    : figure(price);
}
