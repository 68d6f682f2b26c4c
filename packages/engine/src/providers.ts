import { type Provider, priceOf, type QueueName } from "@worthit/ledger";
import { type Claude, type ClaudeAccess, createClaude, createJev, type Jev } from "@worthit/models";
import { type Mode, markMode } from "@worthit/store";
import type { Books } from "./books.ts";
import { type Config, ConfigError } from "./config.ts";
import { firstQueueOf } from "./flow.ts";
import { messageOf } from "./issues.ts";

export type Environment = Record<string, string | undefined>;

/** The providers that a worker can call. */
export interface Clients {
  jev: Jev | null;
  claude: Claude | null;
  mode: Mode | null;
  close(): Promise<void>;
}

export const KEY_SETTINGS: Record<Provider, string> = {
  jev: "TYPESAFE_API_KEY",
  claude: "ANTHROPIC_API_KEY (or ANTHROPIC_FOUNDRY_API_KEY)",
};

/** The simulator takes only such keys, and no real provider would, so a key tells which of the two answers. */
const modeOfKey = (key: string): Mode => (key.startsWith("simulated-") ? "simulated" : "live");

/** Refuses to go on without the key that the queue's work needs. */
export function clientsFor(queue: QueueName, config: Config, env: Environment): Clients {
  const jevKey = queue === "expensive" ? undefined : env.TYPESAFE_API_KEY || undefined;
  const claudeAccess = claudeAccessOf(config, env);
  const needed = providerNeededBy(queue, config);
  if (needed && !(needed === "jev" ? jevKey : claudeAccess)) {
    const model = queue === "fast" ? `${config.models.triage} (models.triage)` : "Claude";
    throw new ConfigError(`The ${queue} worker calls ${model}, and needs ${KEY_SETTINGS[needed]} to be set.`);
  }
  const modes = new Set([jevKey, claudeAccess?.apiKey].flatMap((key) => (key ? modeOfKey(key) : [])));
  if (modes.size > 1) throw new ConfigError("One provider's key is the simulator's and the other's is not.");

  try {
    const jev = jevKey ? createJev({ apiKey: jevKey, baseUrl: env.TYPESAFE_BASE_URL || undefined }) : null;
    const claude = claudeAccess && createClaude(claudeAccess);
    const close = async (): Promise<void> => void (await Promise.all([jev?.close(), claude?.close()]));
    return { jev, claude, mode: [...modes][0] ?? null, close };
  } catch (error) {
    throw new ConfigError(messageOf(error), { cause: error });
  }
}

function providerNeededBy(queue: QueueName, { flows, models, terms }: Config): Provider | undefined {
  if (queue !== "fast") return "claude";
  const triages = [...flows.values()].some((flow) => firstQueueOf(flow) === "fast");
  return triages ? priceOf(terms.prices, models.triage)?.provider : undefined;
}

function claudeAccessOf({ claude: { region, deployments } }: Config, env: Environment): ClaudeAccess | null {
  const {
    ANTHROPIC_FOUNDRY_API_KEY: apiKey,
    ANTHROPIC_FOUNDRY_BASE_URL: baseUrl,
    ANTHROPIC_FOUNDRY_RESOURCE: resource,
  } = env;
  if (apiKey) return { via: "foundry", apiKey, baseUrl, resource, region, deployments };
  // Someone who chose Foundry for where their data goes must not be sent elsewhere for want of its key.
  if (baseUrl || resource)
    throw new ConfigError("Microsoft Foundry is configured, but ANTHROPIC_FOUNDRY_API_KEY is not set.");
  if (!env.ANTHROPIC_API_KEY) return null;
  return { via: "anthropic", apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL, region };
}

/** Marks a new database as simulated or live, and refuses one that has the other mark. */
export async function requireMode(books: Books, mode: Mode): Promise<void> {
  const marked = await markMode(books.db.sql, mode);
  if (marked !== mode) {
    throw new ConfigError(
      `This database is ${marked} for life, and these provider keys are ${mode}. Point DATABASE_URL at another.`,
    );
  }
  books.installation = { ...books.installation, mode };
}
