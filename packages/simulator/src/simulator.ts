import { type Bill, Billing, type Provider } from "./bill.ts";
import { Classifier, type Example } from "./classifier/classifier.ts";
import { Batches } from "./claude/batches.ts";
import { PromptCache } from "./claude/cache.ts";
import { handleClaude } from "./claude/routes.ts";
import type { Context } from "./context.ts";
import { type ReceivedRequest, type Reply, type Request, type Server, serve } from "./http.ts";
import { handleJev } from "./jev/routes.ts";
import { handleOpenAi, type ModelPrices } from "./openai/routes.ts";
import { Director, type RandomFaults, type Script } from "./script.ts";

export interface SimulatorOptions {
  examples?: readonly Example[];
  /** Keep every request in `requests`. */
  record?: boolean;
  faults?: RandomFaults;
  /** Added to every valid request, after it has been billed. */
  latencyMs?: number;
  /** How long a batch stays in progress. Defaults to 200. */
  batchMs?: number;
  /** Foundry deployment names, each with the model behind it. A model's own id always works. */
  deployments?: Record<string, string>;
  /** What the models behind the OpenAI-compatible routes cost. */
  prices?: ModelPrices;
}

type JevEnv = Record<"TYPESAFE_API_KEY" | "TYPESAFE_BASE_URL", string>;

export interface Simulator {
  env: JevEnv & Record<"ANTHROPIC_API_KEY" | "ANTHROPIC_BASE_URL", string>;
  foundryEnv: JevEnv & Record<"ANTHROPIC_FOUNDRY_API_KEY" | "ANTHROPIC_FOUNDRY_BASE_URL", string>;
  /** A provider of each kind has its `baseUrl` under this, at /openai, /bedrock or /vertex. */
  url: string;
  requests: ReceivedRequest[];
  bill(): Bill;
  /** Replaces the examples that it answers by. */
  learn(examples: readonly Example[]): void;
  /** Replaces the current script. */
  script(handler: Script | undefined): void;
  /** Ends open connections too. Rejects with the first error that a script threw, so that no test misses it. */
  close(): Promise<void>;
}

export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const requests: ReceivedRequest[] = [];
  const errors: unknown[] = [];
  const context: Context = {
    classifier: new Classifier(options.examples ?? []),
    director: new Director(options.faults),
    billing: new Billing(),
    cache: new PromptCache(),
    onError: (error) => {
      if (errors.length === 0) errors.push(error);
    },
  };
  const batches = new Batches(context, options.batchMs ?? 200);
  const claudeContext = Object.assign(context, {
    batches,
    deployments: new Map(Object.entries(options.deployments ?? {})),
  });

  const listen = (
    providerAt: (path: string) => Provider,
    handle: (request: Request) => Promise<Reply>,
  ): Promise<Server> =>
    serve({
      providerAt,
      latencyMs: options.latencyMs ?? 0,
      onError: context.onError,
      handle(request) {
        const { provider, method, path, holdId, body } = request;
        if (options.record) requests.push({ provider, method, path, holdId, body });
        return handle(request);
      },
    });
  const jev = await listen(
    () => "jev",
    (request) => handleJev(request, context),
  );
  const claude = await listen(
    (path) => (path.startsWith("/openai/") ? "openai" : "claude"),
    (request) =>
      request.provider === "openai"
        ? handleOpenAi(request, context, options.prices ?? {})
        : handleClaude(request, claudeContext),
  );

  const jevEnv = { TYPESAFE_API_KEY: "simulated-jev-key", TYPESAFE_BASE_URL: jev.url };
  return {
    env: { ...jevEnv, ANTHROPIC_API_KEY: "simulated-claude-key", ANTHROPIC_BASE_URL: claude.url },
    foundryEnv: {
      ...jevEnv,
      ANTHROPIC_FOUNDRY_API_KEY: "simulated-foundry-key",
      ANTHROPIC_FOUNDRY_BASE_URL: `${claude.url}/anthropic/`,
    },
    url: claude.url,
    requests,
    bill: () => context.billing.bill(),
    learn(examples) {
      context.classifier = new Classifier(examples);
    },
    script(handler) {
      context.director.script = handler;
    },
    async close() {
      batches.close();
      await Promise.all([jev.close(), claude.close()]);
      if (errors.length > 0) throw errors.pop();
    },
  };
}
