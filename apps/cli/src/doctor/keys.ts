import {
  type Clients,
  type Config,
  clientsFor,
  type Environment,
  KEY_SETTINGS,
} from "@worthit/engine/runtime";
import { type Provider, priceOf } from "@worthit/ledger";
import { type Mode, PROVIDER_NAMES } from "@worthit/store";
import { type Finding, fault, faultOf, ok, warning } from "./check.ts";

/** The queue whose worker calls each provider first. */
export const QUEUE_OF = { jev: "fast", claude: "expensive" } as const;

/** Jev is called only for triage, which Claude may do in its place, and which not every flow has. */
export function providersOf({ models, terms, flows }: Config): Provider[] {
  const triages = [...flows.values()].some(({ queue }) => queue !== "expensive");
  return triages && priceOf(terms.prices, models.triage)?.provider === "jev" ? ["jev", "claude"] : ["claude"];
}

const hasKey = (provider: Provider, env: Environment): boolean =>
  Boolean(provider === "jev" ? env.TYPESAFE_API_KEY : env.ANTHROPIC_API_KEY || env.ANTHROPIC_FOUNDRY_API_KEY);

export const clientsOf = (provider: Provider, config: Config, env: Environment): Clients =>
  clientsFor(QUEUE_OF[provider], config, env);

/** What a worker would say of the key at its start. Calls nobody. */
export async function key(
  provider: Provider,
  { config, env, marked, needed }: { config: Config; env: Environment; marked: Mode | null; needed: boolean },
): Promise<Finding> {
  const name = PROVIDER_NAMES[provider];
  if (!hasKey(provider, env)) {
    const message = `${KEY_SETTINGS[provider]} is not set here.`;
    return needed
      ? fault(message, "Set it, here or in .env.")
      : warning(message, `Set it where workers call ${name}.`);
  }
  try {
    const { mode, close } = clientsOf(provider, config, env);
    await close();
    if (!marked || marked === mode) return ok(`There is a ${mode} key for ${name}.`);
    return fault(
      `This database is ${marked} for life, and the key for ${name} is ${mode}.`,
      "Change the key, or point DATABASE_URL at another database.",
    );
  } catch (error) {
    return faultOf(error);
  }
}
