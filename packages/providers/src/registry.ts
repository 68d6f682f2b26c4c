import { z } from "zod";
import { bedrock, vertex } from "./claude/clouds.ts";
import { claude } from "./claude/index.ts";
import { jev } from "./jev/index.ts";
import { openai } from "./openai/index.ts";
import type { ProviderApi } from "./provider.ts";

/** The providers that every installation has. Each has a section of the config, and listed prices. */
export const PROVIDERS = { jev, claude };

/** The kinds of provider that a config can add under `providers`, each as often as it likes. */
const KINDS = [openai, bedrock, vertex] as const;

/** Serves a model that the config prices without naming a provider, unless the model's id names one. */
const DEFAULT_PROVIDER = "claude";

/** A built-in provider's name, or one from the config. */
export type ProviderName = "jev" | "claude" | (string & {});
export type Provider = ProviderApi & { name: ProviderName; label: string };

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as (keyof typeof PROVIDERS)[];

/** A case that waits for a provider is parked under its name, so that cannot be anything else a case waits for. */
const RESERVED_NAMES = [...PROVIDER_NAMES, "budget", "flow", "tenant"];

const AddedName = z
  .string()
  .regex(/^[a-z][\w-]{0,39}$/i, 'expected a name of letters, digits, "-" and "_"')
  .refine((name) => !RESERVED_NAMES.includes(name), `cannot be one of ${RESERVED_NAMES.join(", ")}`);

/** The providers' sections of the config schema. */
export const PROVIDER_SECTIONS = {
  jev: jev.config,
  claude: claude.config,
  providers: z.record(AddedName, z.discriminatedUnion("kind", KINDS)).default({}),
};

/** The providers of a config that has been parsed with those sections. */
export const providersIn = (
  config: Record<keyof typeof PROVIDERS, ProviderApi> & { providers: Record<string, ProviderApi> },
): Provider[] =>
  [...PROVIDER_NAMES.map((name) => [name, config[name]] as const), ...Object.entries(config.providers)].map(
    ([name, api]) => ({
      ...api,
      name,
      label: providerLabel(name),
    }),
  );

export const providerLabel = (name: ProviderName): string =>
  Object.entries(PROVIDERS).find(([builtIn]) => builtIn === name)?.[1].label ?? `The provider "${name}"`;

export const guessProvider = (model: string): ProviderName =>
  PROVIDER_NAMES.find((name) => model.toLowerCase().includes(name)) ?? DEFAULT_PROVIDER;
