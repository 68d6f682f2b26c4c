import { claude } from "./claude/index.ts";
import { jev } from "./jev/index.ts";
import type { ProviderApi } from "./provider.ts";

/** Every provider, under its name in the config, the price table and the database. */
export const PROVIDERS = { jev, claude };

/** Serves a model that the config prices without naming a provider, unless the model's id names one. */
const DEFAULT_PROVIDER: ProviderName = "claude";

export type ProviderName = keyof typeof PROVIDERS;
export type Provider = ProviderApi & { name: ProviderName; label: string };

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as ProviderName[];

/** The providers' sections of the config schema. */
export const PROVIDER_SECTIONS = Object.fromEntries(
  PROVIDER_NAMES.map((name) => [name, PROVIDERS[name].config]),
) as { [Name in ProviderName]: (typeof PROVIDERS)[Name]["config"] };

/** The providers of a config that has been parsed with those sections. */
export const providersIn = (config: Record<ProviderName, ProviderApi>): Provider[] =>
  PROVIDER_NAMES.map((name) => ({ ...config[name], name, label: PROVIDERS[name].label }));

export const guessProvider = (model: string): ProviderName =>
  PROVIDER_NAMES.find((name) => model.toLowerCase().includes(name)) ?? DEFAULT_PROVIDER;
