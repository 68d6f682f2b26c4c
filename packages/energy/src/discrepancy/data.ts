import { z } from "zod";
import { DAY_MS, SIDES } from "./intervals.ts";

/** Small enough that sums of whole Wh stay exact in a double. */
export const MAX_KWH = 999_999_999;
export const INTERVAL_MINUTES = [15, 30, 60] as const;
export type IntervalMinutes = (typeof INTERVAL_MINUTES)[number];

const ENERGY = "must be a number of kWh, from 0 to under a billion";
const PRICE = 'must be a price from 0 to 1000, such as "1.30", or { import, export } with one for each';
const TIME = 'must be a time with its offset, such as "2026-09-01T00:00:00+03:00"';
const PERIOD =
  'must be a month such as "2026-09", a date, or { start, end } or { from, to } with two dates or two times, in order';
const NO_ENERGY = "needs importKwh or exportKwh";

const Kwh = z.union(
  [z.number().min(0, ENERGY).max(MAX_KWH, ENERGY), z.string().regex(/^\d{1,9}(\.\d{1,20})?$/, ENERGY)],
  ENERGY,
);

export const Price = z.union(
  [z.number().min(0, PRICE).max(1000, PRICE), z.string().regex(/^(\d{1,3}(\.\d{1,20})?|1000)$/, PRICE)],
  PRICE,
);

const Time = z.iso.datetime({ offset: true, error: TIME });
const Minutes = z.literal(INTERVAL_MINUTES, "must be 15, 30 or 60");
const Name = z.union([z.string().trim().min(1).max(100), z.int()], "must be text of up to 100 characters");

const Ends = z.union([
  z.object({ start: z.iso.date(), end: z.iso.date() }).refine(({ start, end }) => start <= end, PERIOD),
  z.object({ start: Time, end: Time }).refine(({ start, end }) => new Date(start) < new Date(end), PERIOD),
]);

export const Period = z.union(
  [
    z.string().regex(/^[1-9]\d{3}-(0[1-9]|1[0-2])$/, PERIOD),
    z.iso.date(PERIOD),
    Ends,
    z
      .object({ from: z.string(), to: z.string() })
      .transform(({ from, to }) => ({ start: from, end: to }))
      .pipe(Ends),
  ],
  PERIOD,
);
export type Period = z.infer<typeof Period>;

const hasEnergy = (side: { importKwh?: unknown; exportKwh?: unknown }): boolean =>
  side.importKwh !== undefined || side.exportKwh !== undefined;

const FIGURE_NAME = /^(?:import|export|index|energy|k?wh$)/i;

/**
 * Refuses an unknown field that looks like a figure. Other unknown fields are ignored, but a dropped figure could
 * change the result.
 */
function withNoStrayFigure<Form extends z.ZodObject>(form: Form) {
  return z.preprocess((input: unknown, context) => {
    for (const key of typeof input === "object" && input !== null ? Object.keys(input) : []) {
      if (key in form.shape || !FIGURE_NAME.test(key)) continue;
      const known = Object.keys(form.shape).filter((name) => FIGURE_NAME.test(name));
      context.addIssue({ code: "custom", path: [key], message: `is not read here; use ${known.join(", ")}` });
    }
    return input;
  }, form);
}

/** Without this, a side with broken readings and a total would be accepted as just that total. */
const noReadings = z.never().optional();

const Totals = withNoStrayFigure(
  z.object({
    importKwh: Kwh.optional(),
    exportKwh: Kwh.optional(),
    period: Period.optional(),
    estimated: z.boolean().optional(),
    readings: noReadings,
  }),
).refine(hasEnergy, NO_ENERGY);

const Values = z.array(Kwh.nullable(), "must be a list of kWh").min(1, "must not be empty");

export const Series = withNoStrayFigure(
  z.object({
    start: Time,
    minutes: Minutes,
    importKwh: Values.optional(),
    exportKwh: Values.optional(),
    readings: noReadings,
  }),
)
  .refine(hasEnergy, NO_ENERGY)
  .refine(
    ({ importKwh, exportKwh }) => !importKwh || !exportKwh || importKwh.length === exportKwh.length,
    "needs as many values in importKwh as in exportKwh, with null for a missing one",
  );
export type Series = z.infer<typeof Series>;

/** The energy is that of the interval which starts `at`; an index is the register at that moment. */
const Reading = z.object({
  at: Time,
  importKwh: Kwh.optional(),
  exportKwh: Kwh.optional(),
  importIndexKwh: Kwh.optional(),
  exportIndexKwh: Kwh.optional(),
  serial: Name.optional(),
  estimated: z.boolean().optional(),
});
export type MeterReading = z.infer<typeof Reading>;

/** A figure that names no direction is the import's. */
const OTHER_NAMES = [
  ["energy", "importKwh"],
  ["energyKwh", "importKwh"],
  ["kwh", "importKwh"],
  ["index", "importIndexKwh"],
  ["indexKwh", "importIndexKwh"],
  ["importIndex", "importIndexKwh"],
  ["exportIndex", "exportIndexKwh"],
] as const;

const SentReading = withNoStrayFigure(
  Reading.extend(
    z
      .object({
        energy: Kwh,
        energyKwh: Kwh,
        kwh: Kwh,
        index: Kwh,
        indexKwh: Kwh,
        importIndex: Kwh,
        exportIndex: Kwh,
      })
      .partial().shape,
  ),
).transform((reading, context): MeterReading => {
  for (const [other, name] of OTHER_NAMES) {
    const value = reading[other];
    if (value === undefined) continue;
    if (Number(reading[name] ?? value) !== Number(value)) {
      context.addIssue({ code: "custom", path: [other], message: `gives ${name} a second, different value` });
    }
    reading[name] = value;
    delete reading[other];
  }
  return reading;
});

const hasIndex = (reading: MeterReading): boolean =>
  reading.importIndexKwh !== undefined || reading.exportIndexKwh !== undefined;

export const Readings = z
  .object({ readings: z.array(SentReading), minutes: Minutes.optional() })
  .refine(
    ({ readings }) => readings.some(hasEnergy) || readings.filter(hasIndex).length > 1,
    "needs a reading with importKwh or exportKwh, or two with importIndexKwh or exportIndexKwh",
  );
export type Readings = z.infer<typeof Readings>;

/**
 * A union's error only says that no form fits, so this reports the errors of the form that the sender plainly
 * meant.
 */
function describeSide({ input }: { input?: unknown }): string {
  if (typeof input !== "object" || input === null) return "must be totals, a series or { readings }";
  const isSeries = "minutes" in input || Object.values(input).some(Array.isArray);
  const form = "readings" in input ? Readings : isSeries ? Series : Totals;
  const issues = form.safeParse(input).error?.issues.slice(0, 3) ?? [];
  return issues.map(({ path, message }) => `${z.core.toDotPath(path)} ${message}`.trim()).join("; ");
}

export const Side = z.union([Series, Readings, Totals], { error: describeSide }).nonoptional();
export type Side = z.infer<typeof Side>;

/** The moment of a side's only reading, if nothing says how long its interval is. */
export function loneReadingMs(side: Side): number | undefined {
  if (!side.readings || side.minutes || !side.readings.some(hasEnergy)) return undefined;
  const firstMs = Date.parse(side.readings[0]?.at ?? "");
  return side.readings.every(({ at }) => Date.parse(at) === firstMs) ? firstMs : undefined;
}

/**
 * A single reading counts as a total if the other side is a total, or a single reading of the same day. Beside a
 * series it could be just one interval.
 */
function isPlain(side: Side, other: Side): boolean {
  const [ownMs, otherMs] = [loneReadingMs(side), loneReadingMs(other)];
  if (ownMs === undefined) return true;
  return otherMs === undefined ? !other.readings && !("start" in other) : Math.abs(ownMs - otherMs) <= DAY_MS;
}

export const DiscrepancyData = z
  .object({
    meter: Name,
    /** In the configured currency. */
    pricePerKwh: z.union([Price, z.object({ import: Price, export: Price })], PRICE),
    distributor: Side,
    gateway: Side,
  })
  .superRefine(
    (data, context) => {
      for (const name of SIDES) {
        if (isPlain(data[name], name === "gateway" ? data.distributor : data.gateway)) continue;
        const message = "needs minutes, since one reading does not show how long its interval is";
        context.addIssue({ code: "custom", path: [name], message });
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
export type DiscrepancyData = z.infer<typeof DiscrepancyData>;

/** Stands for the id when neither the files' names nor an option give one. */
export const UNNAMED_METER = "unnamed";

const LAYOUT_OPTIONS = [
  "unit",
  "zone",
  "stamp",
  "dates",
  "decimal",
  "time",
  "import",
  "export",
  "direction",
  "values",
  "dst",
] as const;

const Meters = z.strictObject({
  tolerancePercent: z.number().min(0).max(100).default(3),
  toleranceKwhPerDay: z.number().min(0).default(0.5),
  /** The least money, in the configured currency, that is worth a person's time. */
  minAmount: z.number().min(0).default(5),
  /** The options of `worthit send` for each kind of file, by a name. `files` is text in the names of such files. */
  layouts: z
    .record(z.string(), z.partialRecord(z.enum([...LAYOUT_OPTIONS, "files"]), z.string().min(1)))
    .optional(),
});
export type MeterSettings = z.infer<typeof Meters>;

/** Unknown keys are allowed at the top level, where the other flows have their settings. */
export const Settings = z.object({ meters: Meters.prefault({}) });
export type Settings = z.infer<typeof Settings>;
