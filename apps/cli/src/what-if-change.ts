import type { Config } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import type { Limit, Price } from "@worthit/ledger";
import { listedPriceLike } from "@worthit/ledger";
import { resolveConfig } from "@worthit/sdk/config";
import { type Change, withValue } from "@worthit/tuning";

const SETTABLE = ["thresholds", "worthIt", "operatorPerHour", "budgets", "models", "prices", "settings"];

/** Applies `KEY=VALUE` settings to a config. The config's own schema checks the result. */
export function changeOf(config: Config, settings: string[]): Change {
  const parsed = settings.map(parseSetting);
  const input = parsed.reduce((input, { key, value }) => withValue(input, key, value), inputOf(config));
  const { rules, models, policy } = resolveConfig(input, "--set", {}, config.providers);
  return {
    config: {
      ...config,
      models,
      policy: { ...policy, tenants: config.policy.tenants },
      rules: { ...rules, tenants: config.rules.tenants },
    },
    keys: parsed.map(({ key }) => key),
  };
}

/** A model's id may hold dots, so only a last part that names a rate is split from it. */
const PRICE_KEY = /^prices\.(.+?)(?:\.(input|output|cacheWrite5m|cacheWrite1h|cacheRead|provider))?$/;

function parseSetting(setting: string): { key: string[]; value: unknown } {
  const [, name, text] = /^\s*([^=]*?)\s*=\s*(.*?)\s*$/s.exec(setting) ?? [];
  if (!name || !text)
    throw new ConfigError(`--set: expected KEY=VALUE, such as thresholds.template=0.9, not "${setting}".`);
  const price = PRICE_KEY.exec(name);
  const key = price ? ["prices", ...price.slice(1).filter(Boolean)] : name.split(".");
  if (!SETTABLE.includes(key[0] ?? ""))
    throw new ConfigError(`--set: ${name} cannot be replayed. These can: ${SETTABLE.join(", ")}.`);
  try {
    return { key, value: JSON.parse(text) };
  } catch {
    return { key, value: text };
  }
}

const mapValues = <From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** The config as a file would have it. */
function inputOf({ rules, policy, models, flows }: Config): object {
  const limitText = (limit: Limit | null): string | null => limit && `${limit.amount} ${limit.currency}`;
  const rates = ({ longPrompt, asOf, ...price }: Price, model: string): object =>
    price.input === "0"
      ? { provider: price.provider, free: true }
      : {
          ...price,
          asOf: asOf ?? undefined,
          longPrompt: listedPriceLike(model)?.longPrompt ? undefined : longPrompt,
        };
  const { requestsPerMinute: _, tenants: __, ...money } = rules;
  return {
    ...money,
    budgets: mapValues(rules.budgets, (spans) => mapValues(spans, limitText)),
    prices: mapValues(rules.prices, rates),
    thresholds: policy.thresholds,
    settings: policy.settings,
    models,
    flows: [...flows.values()],
  };
}
