// An event's raw data is parsed again on every run of its case, and must give the same value each time.

import { isDeepStrictEqual } from "node:util";
import { deserialize, serialize } from "node:v8";
import { z } from "zod";
import { fieldOf } from "./errors.ts";
import type { Flow } from "./flow.ts";
import { canonical, compiled, copyOf } from "./json.ts";

/** What each default in a schema gave, in order, by its place in the schema. The last value stands for all later ones. */
export type Defaults = Map<string, unknown[]>;

export type ParsedData<Data> = z.ZodSafeParseResult<Data> & { defaults: Defaults };

/**
 * Parses an event's data. A null field counts as absent, unless the flow's schema accepts the data only with it. Given
 * the `defaults` of an earlier parse, it uses those, so that a default such as `randomUUID` is made only once.
 */
export function parseData<Data>(
  flow: Pick<Flow<Data>, "data">,
  data: unknown,
  kept?: Defaults,
): ParsedData<Data> {
  watchDefaults(flow.data, "", 0);
  const parsed = withDefaults(kept, () => compiled(flow.data).safeParse(withoutNulls(data)));
  if (parsed.success) return parsed;
  const literal = withDefaults(kept, () => flow.data.safeParse(data));
  return literal.success ? literal : parsed;
}

const hasNull = (value: unknown): boolean =>
  value === null || (typeof value === "object" && Object.values(value).some(hasNull));

/** A null in an array stays, since its place carries meaning. */
export function withoutNulls(value: unknown): unknown {
  if (value === null) return undefined;
  if (typeof value !== "object" || !hasNull(value)) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item) ?? null);
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field)]));
}

/** The parse that is under way. Parsing is synchronous, so there is at most one. */
let parsing: { kept: Defaults | undefined; given: Defaults } | null = null;

function withDefaults<Data>(
  kept: Defaults | undefined,
  parse: () => z.ZodSafeParseResult<Data>,
): ParsedData<Data> {
  const given: Defaults = new Map();
  parsing = { kept, given };
  try {
    return Object.assign(parse(), { defaults: given });
  } finally {
    parsing = null;
  }
}

function nextDefault(place: string, make: () => unknown): unknown {
  if (!parsing) return make();
  const given = parsing.given.get(place) ?? [];
  const kept = parsing.kept?.get(place);
  const value = kept ? kept[Math.min(given.length, kept.length - 1)] : make();
  given.push(value);
  parsing.given.set(place, given);
  return copyOf(value);
}

const watched = new WeakSet<object>();
/** A lazy schema can build new ones without end. */
const MAX_DEPTH = 64;

/**
 * Routes each default of a schema through `nextDefault`. zod has no hook for this, so the getter is wrapped in place.
 * Outside `parseData` the schema behaves as before.
 */
function watchDefaults(part: unknown, place: string, depth: number): void {
  if (typeof part !== "object" || part === null || watched.has(part) || depth > MAX_DEPTH) return;
  watched.add(part);
  if (!(part instanceof z.core.$ZodType)) {
    for (const [key, inner] of Object.entries(part)) watchDefaults(inner, `${place}.${key}`, depth + 1);
    return;
  }
  const { def } = part._zod;
  for (const key of INNER_SCHEMAS) watchDefaults(Reflect.get(def, key), place, depth + 1);
  if (part instanceof z.core.$ZodLazy) watchDefaults(part._zod.innerType, place, depth + 1);
  const make = Object.getOwnPropertyDescriptor(def, "defaultValue")?.get;
  if (make) Object.defineProperty(def, "defaultValue", { get: () => nextDefault(place, make) });
}

const INNER_SCHEMAS = [
  "shape",
  "innerType",
  "element",
  "in",
  "out",
  "options",
  "left",
  "right",
  "items",
  "rest",
  "valueType",
  "catchall",
];

/** The defaults as a case stores them, or null if there are none. One that would lose its class is not kept. */
export function storedDefaults(defaults: Defaults): Buffer | null {
  const kept = [...defaults]
    .map(
      ([place, all]) =>
        [place, all.every((one) => isDeepStrictEqual(one, all[0])) ? all.slice(0, 1) : all] as const,
    )
    .filter(([, values]) => survivesStorage(values));
  return kept.length > 0 ? serialize(new Map(kept)) : null;
}

export const defaultsFrom = (stored: Uint8Array | null): Defaults | undefined =>
  stored ? deserialize(stored) : undefined;

function survivesStorage(value: unknown): boolean {
  try {
    return isDeepStrictEqual(structuredClone(value), value);
  } catch {
    return false;
  }
}

/**
 * Finds a number that JavaScript has rounded as it read the JSON, such as an id of 18 digits. One that the flow's
 * schema drops does no harm, so each is changed in turn to see whether the parsed data changes with it.
 */
export function roundedNumberIn(
  flow: Pick<Flow, "data">,
  data: unknown,
  defaults: Defaults,
): { field: string; reason: string } | undefined {
  const holder = { data };
  const parsedNow = (): string => canonical([parseData(flow, holder.data, defaults).data]);
  for (const { parent, path } of roundedNumbersIn(holder, []).slice(0, MAX_TRIED_NUMBERS)) {
    const key = path.at(-1) ?? "";
    const [number, before] = [Reflect.get(parent, key), parsedNow()];
    Reflect.set(parent, key, number * 2);
    const isRead = parsedNow() !== before;
    Reflect.set(parent, key, number);
    if (isRead)
      return {
        field: fieldOf(path),
        reason: `${fieldOf(path)}: is too large a number to be read exactly; send it as text`,
      };
  }
  return undefined;
}

const MAX_TRIED_NUMBERS = 20;

/** A large figure of a few digits, such as 6.02e23, was meant as a float, and is left alone. */
const isRounded = (number: number): boolean =>
  Math.abs(number) > Number.MAX_SAFE_INTEGER && `${number}`.length >= 16;

function roundedNumbersIn(parent: object, path: PropertyKey[]): { parent: object; path: PropertyKey[] }[] {
  return Object.entries(parent).flatMap(([name, value]) => {
    const isNested = typeof value === "object" && value !== null;
    if (!isNested && !(typeof value === "number" && isRounded(value))) return [];
    const own = [...path, Array.isArray(parent) ? Number(name) : name];
    return isNested ? roundedNumbersIn(value, own) : [{ parent, path: own }];
  });
}
