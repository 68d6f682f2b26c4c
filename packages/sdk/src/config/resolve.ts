import { type Config, currencyProblem, isHttpUrl, scheduleProblem } from "@worthit/cases";
import { nationalBank } from "@worthit/energy";
import { ConfigError, describeIssues, type Flow, fieldOf, toMs, withShadowMode } from "@worthit/flow";
import { DEFAULT_TENANT, type Limit, PRICE_TABLE, type TenantRules } from "@worthit/ledger";
import type { Provider } from "@worthit/providers";
import { type Environment, providersIn } from "@worthit/providers";
import type { z } from "zod";
import { modelProblems, priceFrom } from "./prices.ts";
import { BUILT_IN, ConfigSchema, URL_EXPECTED } from "./schema.ts";

type Parsed = z.output<typeof ConfigSchema>;

const RON_PER_USD = "4.6";

/** Checks a config and fills in its defaults. `source` names it in errors. `givenProviders` stand in for its own. */
export function resolveConfig(
  input: unknown,
  source = "The config",
  env: Environment = {},
  givenProviders?: readonly Provider[],
): Config {
  const parsed = ConfigSchema.safeParse(input);
  if (parsed.error)
    throw new ConfigError(`${source}: ${describeIssues(parsed.error.issues.flatMap(spelledOut))}`);

  const config = parsed.data;
  const flows = config.flows.map((flow) => (typeof flow === "string" ? BUILT_IN[flow] : flow));
  const providers = givenProviders ?? providersIn(config);
  const prices = { ...PRICE_TABLE };
  const priceProblems: string[] = [];
  for (const [model, given] of Object.entries(config.prices)) {
    const price = priceFrom(model, given, providers);
    if (typeof price === "string") priceProblems.push(`prices.${model}.${price}`);
    else prices[model] = price;
  }
  const fromBank = config.usdRate === "bnr";
  const usdRate = (fromBank ? undefined : config.usdRate) ?? { RON: RON_PER_USD, USD: "1" }[config.currency];
  const problems = [
    ...moneyProblems(config, usdRate),
    ...(priceProblems.length > 0
      ? priceProblems
      : modelProblems({ models: config.models, providers, rules: { prices } }, flows)),
    ...flowProblems(config, flows),
  ];
  if (problems.length > 0 || !usdRate) throw new ConfigError(`${source}: ${problems.join("; ")}`);

  const { currency, timeZone, operatorPerHour, worthIt, budgets, thresholds, settings } = config;
  const { mode, webhook, alerts } = config;
  const tenants = tenantsIn(config);
  const requestsPerMinute = Object.fromEntries(providers.map((each) => [each.name, each.requestsPerMinute]));
  return {
    rules: {
      currency,
      usdRate,
      timeZone,
      operatorPerHour,
      worthIt,
      budgets,
      prices,
      requestsPerMinute,
      ...(tenants && {
        tenants: new Map(tenants.map(({ name, budgets, weight }) => [name, { budgets, weight }])),
      }),
    },
    // The flows' defaults are written out, so that a case keeps them even if a later version changes one.
    policy: {
      thresholds: { ...agreedDefaults(flows), ...thresholds },
      settings,
      currency,
      timeZone,
      ...(config.language !== "en" && { language: config.language }),
      mode,
      ...(tenants && { tenants: Object.fromEntries(tenants.map(({ name, settings }) => [name, settings])) }),
    },
    flows: new Map(flows.map((flow) => [flow.type, withShadowMode(flow)])),
    models: config.models,
    nightly: { at: config.nightly.at, confirmMs: toMs(config.nightly.confirmWithin) },
    providers,
    labels: config.labels,
    retentionMs: config.retention === null ? null : toMs(config.retention),
    keepPrompts: config.keepPrompts,
    outcomesKeptMs: toMs(config.outcomesKept),
    stuckAfterMs: toMs(config.stuckAfter),
    workerTimeoutMs: toMs(config.workerTimeout),
    redisPrefix: config.redisPrefix,
    webhook: {
      url: urlIn(env, "WORTHIT_WEBHOOK_URL") ?? webhook.url ?? null,
      timeoutMs: toMs(webhook.timeout),
      contentType: webhook.contentType,
    },
    alerts: {
      url: urlIn(env, "WORTHIT_ALERTS_URL") ?? alerts.url ?? null,
      format: alerts.format,
      repeatMs: toMs(alerts.repeatEvery),
    },
    rateFeed: fromBank ? { ...nationalBank, url: config.bnr.url } : null,
  };
}

/** A named tenant takes from "default" whichever of the three keys it leaves out. */
function tenantsIn({
  tenants,
}: Parsed): (TenantRules & { name: string; settings: Parsed["settings"] })[] | undefined {
  if (!tenants) return undefined;
  const usual = tenants[DEFAULT_TENANT] ?? {};
  return Object.entries({ [DEFAULT_TENANT]: usual, ...tenants }).map(([name, own]) => ({
    name,
    budgets: own.budgets ?? usual.budgets ?? {},
    weight: own.weight ?? usual.weight ?? 1,
    settings: own.settings ?? usual.settings ?? {},
  }));
}

function urlIn(env: Environment, name: string): string | undefined {
  const url = env[name] || undefined;
  if (url && !isHttpUrl(url)) throw new ConfigError(`${name}: ${URL_EXPECTED}`);
  return url;
}

function spelledOut(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "unrecognized_keys") return [issue];
  return issue.keys.map((key) => ({ ...issue, path: [...issue.path, key], message: "there is no such key" }));
}

/** Leaves out a name that two flows give different defaults, so that each keeps its own. */
function agreedDefaults(flows: Flow[]): Record<string, number> {
  const all = flows.flatMap((flow) => Object.entries(flow.thresholds ?? {}));
  return Object.fromEntries(
    all.filter(([name, value]) => all.every((other) => other[0] !== name || other[1] === value)),
  );
}

function* moneyProblems(config: Parsed, usdRate: string | undefined): Iterable<string> {
  const { currency, budgets, tenants = {} } = config;
  if (config.usdRate === "bnr" && currency !== "RON")
    yield `usdRate: "bnr" gives RON, and the currency is ${currency}`;
  else if (!usdRate) yield `usdRate: is needed, as the ${currency} that one dollar costs`;
  if (currency === "USD" && usdRate !== "1") yield "usdRate: must be 1 when the currency is USD";
  const all = [
    ...Object.entries(budgets).map(([name, spans]) => ({ key: `budgets.${name}`, spans })),
    ...Object.entries(tenants).map(([name, tenant]) => ({
      key: fieldOf(["tenants", name, "budgets"]),
      spans: tenant.budgets ?? {},
    })),
  ];
  for (const { key, spans } of all) {
    for (const [span, limit] of Object.entries<Limit | null>(spans)) {
      const problem = currencyProblem(limit, currency);
      if (problem) yield `${key}.${span}: ${problem}`;
    }
  }
}

function* flowProblems(
  { thresholds, settings, tenants = {}, mode, timeZone }: Parsed,
  flows: Flow[],
): Iterable<string> {
  const types = flows.map(({ type }) => type);
  const twice = types.find((type, index) => types.indexOf(type) !== index);
  if (twice) yield `flows: two flows have the type "${twice}"`;

  // The keys of a built-in flow are accepted even if that flow is switched off.
  const known = [...flows, ...Object.values(BUILT_IN)];
  yield* unknownKeys(
    ["thresholds"],
    thresholds,
    known.flatMap((flow) => Object.keys(flow.thresholds ?? {})),
  );
  yield* settingsProblems(["settings"], settings, {}, flows);
  for (const [name, tenant] of Object.entries(tenants))
    if (tenant.settings)
      yield* settingsProblems(["tenants", name, "settings"], tenant.settings, settings, flows);
  for (const type of typeof mode === "object" ? Object.keys(mode) : []) {
    if (known.some((flow) => flow.type === type)) continue;
    yield `${fieldOf(["mode", type])}: there is no such flow. There are: ${types.join(", ")}`;
  }
  for (const flow of flows) {
    const problem = scheduleProblem(flow, timeZone);
    if (problem) yield `flows: the schedule of "${flow.type}" ${problem}`;
    for (const [name, usual] of Object.entries(flow.thresholds ?? {})) {
      // A little above 1 switches a probability's check off, which may be meant. Far above is a percentage.
      if (usual > 0 && usual < 1 && (thresholds[name] ?? 0) > 2)
        yield `thresholds.${name}: expected a figure like ${usual}, not a percentage`;
    }
  }
}

function* settingsProblems(under: string[], own: object, shared: object, flows: Flow[]): Iterable<string> {
  const known = [...flows, ...Object.values(BUILT_IN)].flatMap((flow) =>
    Object.keys(flow.settings?.shape ?? {}),
  );
  yield* unknownKeys(under, own, known);
  for (const flow of flows) {
    const { error } = flow.settings?.safeParse({ ...shared, ...own }) ?? {};
    if (error) yield describeIssues(error.issues.flatMap(spelledOut), under);
  }
}

function* unknownKeys(under: string[], given: object, known: string[]): Iterable<string> {
  for (const key of Object.keys(given)) {
    if (known.includes(key)) continue;
    yield `${fieldOf([...under, key])}: no flow has such a key. There are: ${[...new Set(known)].join(", ")}`;
  }
}
