import { ConfigError, messageOf } from "@worthit/flow";
import { isLoopback } from "./http/access.ts";
import type { Batches, Client, Environment, ProviderOf } from "./provider.ts";
import type { Provider, ProviderName } from "./registry.ts";

/** Whether the models behind a key, or behind a database, are the simulator's or real ones. */
export type Mode = "simulated" | "live";

/** The simulator accepts only keys with this prefix, and no real provider would. */
const modeOfKey = (key: string): Mode => (key.startsWith("simulated-") ? "simulated" : "live");

export interface Batching {
  provider: Provider;
  batches: Batches;
}

/** One process's connections to the providers that it has keys for. */
export class Clients {
  /** The providers that are reached with no key, and not on this machine. A simulated database may call none of them. */
  readonly keylessRemote: Provider[] = [];
  /** Null if there is no key at all. */
  readonly mode: Mode | null;
  /** The provider that takes the night's batches, if any offers them. */
  readonly batching: Batching | null = null;
  readonly #clients = new Map<ProviderName, Client<never, unknown>>();

  /** Throws a ConfigError, naming the variable, if a key or an address could never work. */
  constructor(providers: readonly Provider[], env: Environment) {
    const modes = new Set(providers.flatMap((provider) => provider.keyIn(env) ?? []).map(modeOfKey));
    if (modes.size > 1)
      throw new ConfigError("One provider's key is the simulator's and the other's is not.");
    this.mode = [...modes][0] ?? null;
    try {
      for (const provider of providers) {
        const client = provider.connect(env);
        if (client) this.#clients.set(provider.name, client);
        if (client && !provider.keyIn(env) && !(provider.baseUrl && isLoopback(provider.baseUrl)))
          this.keylessRemote.push(provider);
        if (client?.batches) this.batching ??= { provider, batches: client.batches };
      }
    } catch (error) {
      throw new ConfigError(messageOf(error), { cause: error });
    }
  }

  get isEmpty(): boolean {
    return this.#clients.size === 0;
  }

  has({ name }: Provider): boolean {
    return this.#clients.has(name);
  }

  of<Request, Answer>({
    name,
  }: ProviderOf<unknown, Request, Answer> & { name: ProviderName }): Client<Request, Answer> {
    // Each client was made by the provider of its name, which a map of many providers cannot express.
    const client = this.#clients.get(name) as Client<Request, Answer> | undefined;
    if (!client) throw new Error(`There is no client for ${name}.`);
    return client;
  }

  readonly close = async (): Promise<void> => {
    await Promise.all([...this.#clients.values()].map((client) => client.close()));
  };
}
