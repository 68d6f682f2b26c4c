import type { Flow } from "@worthit/flow";
import { throughJson } from "@worthit/flow";
import type { Price, Rates } from "@worthit/ledger";
import { listedPriceLike } from "@worthit/ledger";
import type { ModelCatalog, Provider } from "@worthit/providers";
import { findModel, guessProvider, lackOf, modelOf } from "@worthit/providers";
import Big from "big.js";
import type { GivenPrice } from "./schema.ts";

type GivenRates = Pick<Rates, "input" | "output"> & Partial<Rates>;

const FREE: GivenRates = { input: "0", output: "0" };

function ratesOf({ input, output, ...given }: GivenRates, cacheReadShare = 0.1): Rates {
  const timesInput = (factor: number): string => new Big(input).times(factor).toFixed();
  const {
    cacheWrite5m = timesInput(1.25),
    cacheWrite1h = timesInput(2),
    cacheRead = timesInput(cacheReadShare),
  } = given;
  return { input, output, cacheWrite5m, cacheWrite1h, cacheRead };
}

/** A listed model's rates for long prompts, in proportion to new rates for short ones. Leaving them out would undercharge. */
function longPromptLike(listed: Price | undefined, rates: Rates): Price["longPrompt"] {
  const tier = listed?.longPrompt;
  if (!tier) return undefined;
  const scaled = (key: keyof Rates): string =>
    new Big(rates[key]).times(tier[key]).div(listed[key]).toFixed();
  const cache = {
    cacheWrite5m: scaled("cacheWrite5m"),
    cacheWrite1h: scaled("cacheWrite1h"),
    cacheRead: scaled("cacheRead"),
  };
  return { aboveTokens: tier.aboveTokens, input: scaled("input"), output: scaled("output"), ...cache };
}

/** A price from the config with its gaps filled, or what is wrong with it. */
export function priceFrom(model: string, given: GivenPrice, providers: readonly Provider[]): Price | string {
  const { input, output, free, longPrompt, tools, schema } = given;
  const provider = providers.find(({ name }) => name === (given.provider ?? guessProvider(model)));
  if (!provider) return `provider: expected one of ${providers.map(({ name }) => name).join(", ")}`;
  if (free && (input ?? output ?? longPrompt)) return "free: a free model has no rates";
  if (!free && !(input && output))
    return `${input ? "output" : "input"}: is needed, in dollars per million tokens, unless the model is "free": true`;

  const listed = listedPriceLike(model);
  const { cacheRead: share, ...assumed } = provider.assumed ?? {};
  const rates = ratesOf(input && output ? { ...given, input, output } : FREE, share);
  const { imageTokens, contextTokens } = { ...assumed, ...listed, ...throughJson(given) };
  const tier = longPrompt
    ? { aboveTokens: longPrompt.aboveTokens, ...ratesOf(longPrompt, share) }
    : longPromptLike(listed, rates);
  return throughJson({
    ...rates,
    provider: provider.name,
    asOf: given.asOf ?? null,
    longPrompt: tier,
    imageTokens,
    contextTokens,
    tools,
    schema,
  });
}

/** What each role's model must be able to do, whatever the flows say. */
const NEEDS_OF_ROLES: Flow["needs"] = { triage: ["schema"], triageFallback: ["schema"] };

export function* modelProblems(catalog: ModelCatalog, flows: readonly Flow[]): Iterable<string> {
  for (const [role, model] of Object.entries(catalog.models)) {
    const priced = model === null ? null : findModel(catalog, model);
    if (priced === undefined)
      yield `models.${role}: "${model}" has no price. Check its spelling, or add it under "prices"`;
    else if (priced && priced.provider.kind !== "chat" && role !== "triage")
      yield `models.${role}: expected a chat model, such as Claude`;
  }
  const needers = flows.map(({ type, needs }) => ({ who: `the ${type} flow`, needs }));
  for (const { who, needs } of [{ who: "its role", needs: NEEDS_OF_ROLES }, ...needers]) {
    for (const [name, abilities = []] of Object.entries(needs ?? {})) {
      const priced = findModel(catalog, modelOf(catalog, name) ?? "");
      for (const ability of abilities) {
        const lack = priced && lackOf(priced, ability);
        if (lack) yield `models.${name}: ${who} needs ${ability} of ${priced.model}. ${lack}`;
      }
    }
  }
}
