import { isHttpUrl, LimitText, TenantName, Weight } from "@worthit/cases";
import { discrepancy, invoice, message, nationalBank } from "@worthit/energy";
import {
  type Duration,
  durationSetting,
  type Flow,
  isDuration,
  isFlow,
  type Json,
  OFFICE_LANGUAGES,
  toMs,
} from "@worthit/flow";
import { plain } from "@worthit/ledger";
import { DEFAULT_MODELS, PROVIDER_SECTIONS } from "@worthit/providers";
import { booking } from "@worthit/reservo";
import { IANAZone } from "luxon";
import { z } from "zod";

export type BuiltInName = "message" | "discrepancy" | "invoice" | "booking";

export const BUILT_IN: Record<BuiltInName, Flow> = { message, discrepancy, invoice, booking };

const decimal = z
  .union([z.number(), z.string().regex(/^\d+(\.\d+)?$/)], { error: "expected a number, such as 4.6" })
  .refine((figure) => Number(figure) >= 0, "cannot be negative")
  .transform((figure) => plain(figure));

const limit = (byDefault: string | null) => LimitText.prefault(byDefault);

const budget = (day: string | null) => z.strictObject({ day: limit(day), month: limit(null) }).prefault({});

/** No listed model comes near either end. A figure outside them was entered in the wrong unit. */
const rate = decimal.refine(
  (usd) => Number(usd) === 0 || (Number(usd) >= 0.0001 && Number(usd) <= 1000),
  "expected dollars per million tokens, from 0.0001 to 1000",
);

const cacheRates = {
  cacheWrite5m: rate.optional(),
  cacheWrite1h: rate.optional(),
  cacheRead: rate.optional(),
};
const paid = rate.refine(
  (usd) => usd !== "0",
  'cannot be zero, since nothing would then limit its calls. For a model that costs nothing, say "free": true',
);

const price = z.strictObject({
  input: paid.optional(),
  output: rate.optional(),
  ...cacheRates,
  longPrompt: z
    .strictObject({ aboveTokens: z.int().min(1), input: paid, output: rate, ...cacheRates })
    .optional(),
  free: z.literal(true).optional(),
  provider: z.union([z.enum(["jev", "claude"]), z.string()]).optional(),
  asOf: z.iso.date().optional(),
  imageTokens: z.int().min(1).optional(),
  contextTokens: z.int().min(1).optional(),
  tools: z.boolean().optional(),
  schema: z.boolean().optional(),
});
export type GivenPrice = z.output<typeof price>;

const flow = z.custom<BuiltInName | Flow>(
  (value) => (typeof value === "string" ? Object.hasOwn(BUILT_IN, value) : isFlow(value)),
  `expected a flow made by defineFlow, or one of ${Object.keys(BUILT_IN).join(", ")}`,
);

const model = z.string().min(1);

export const URL_EXPECTED = "expected a URL that begins with https:// or http://";
const url = z.string().refine(isHttpUrl, URL_EXPECTED);

const mode = z.enum(["live", "shadow"]);

const settings = z.record(z.string(), z.custom<Json | undefined>());

const tenant = z.strictObject({
  budgets: z.strictObject({ day: limit(null), month: limit(null) }).optional(),
  weight: Weight.optional(),
  settings: settings.optional(),
});

export const ConfigSchema = z.strictObject({
  $schema: z.string().optional(),
  currency: z
    .string()
    .regex(/^[A-Z]{3}$/, 'expected a code such as "RON"')
    .default("RON"),
  usdRate: z
    .union([z.literal("bnr"), decimal], { error: 'expected a number above zero, such as 4.6, or "bnr"' })
    .refine((figure) => figure !== "0", "cannot be zero")
    .optional(),
  bnr: z.strictObject({ url: url.default(nationalBank.url) }).prefault({}),
  timeZone: z
    .string()
    .refine(IANAZone.isValidZone, 'expected a zone such as "Europe/Bucharest"')
    .default("Europe/Bucharest"),
  language: z.enum(OFFICE_LANGUAGES).default("en"),
  operatorPerHour: decimal.prefault(50),
  worthIt: z
    .strictObject({
      ratio: decimal.prefault(3),
      nightlyRatio: decimal.prefault(1),
      pace: z.boolean().default(false),
    })
    .prefault({}),
  budgets: z
    .strictObject({
      fast: budget("1 USD"),
      expensive: budget("5 USD"),
      nightly: budget("2 USD"),
      total: budget(null),
      subject: z.strictObject({ day: limit("1 USD") }).prefault({}),
    })
    .prefault({}),
  nightly: z
    .strictObject({
      at: z
        .string()
        .regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'expected a time such as "02:00"')
        .default("02:00"),
      confirmWithin: durationSetting("5m"),
    })
    .prefault({}),
  thresholds: z.record(z.string(), z.number().min(0)).default({}),
  models: z
    .strictObject({
      triage: model.default(DEFAULT_MODELS.triage),
      triageFallback: model.nullable().default(DEFAULT_MODELS.triageFallback),
      answer: model.default(DEFAULT_MODELS.answer),
      analysis: model.default(DEFAULT_MODELS.analysis),
      agent: model.default(DEFAULT_MODELS.agent),
      fallback: model.nullable().default(DEFAULT_MODELS.fallback),
    })
    .prefault({}),
  flows: z.array(flow).min(1).default(["message", "discrepancy", "invoice"]),
  prices: z.record(z.string(), price).default({}),
  settings: settings.default({}),
  tenants: z.record(TenantName, tenant).optional(),
  ...PROVIDER_SECTIONS,
  labels: z
    .strictObject({
      earlyShare: z.number().min(0).max(1).default(0.5),
      enough: z.int().min(0).default(300),
      share: z.number().min(0).max(1).default(0.05),
    })
    .prefault({}),
  mode: z
    .union([mode, z.record(z.string(), mode)], {
      error: 'expected "live" or "shadow", or either by flow, such as { "message": "shadow" }',
    })
    .default("live"),
  webhook: z
    .strictObject({
      url: url.optional(),
      timeout: durationSetting("15s"),
      contentType: z.enum(["application/json", "application/cloudevents+json"]).default("application/json"),
    })
    .prefault({}),
  alerts: z
    .strictObject({
      url: url.optional(),
      format: z.enum(["text", "slack", "discord"]).default("text"),
      repeatEvery: durationSetting("5m"),
    })
    .prefault({}),
  // The floor stops "6m", meant as months, from erasing all but the last six minutes.
  retention: z
    .custom<Duration>(
      (text) => isDuration(text) && toMs(text) >= toMs("1d"),
      'expected a day or more, such as "365d", or null to keep everything',
    )
    .nullable()
    .default(null),
  keepPrompts: z.boolean().default(true),
  outcomesKept: z
    .custom<Duration>(
      (text) => isDuration(text) && toMs(text) >= toMs("1h"),
      'expected an hour or more, such as "7d"',
    )
    .default("7d"),
  stuckAfter: durationSetting("5m"),
  workerTimeout: durationSetting("20s"),
  redisPrefix: z
    .string()
    .regex(
      /^[\w.-]*(\{[\w.-]+\}|[\w.-])[\w.-]*$/,
      'expected letters, digits, ".", "-" or "_", and for a cluster one {tag}',
    )
    .default("worthit"),
});

export type WorthitConfig = z.input<typeof ConfigSchema>;
