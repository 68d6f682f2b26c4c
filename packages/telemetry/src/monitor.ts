import { once } from "node:events";
import { createServer } from "node:http";
import type { Log, Stoppable, System } from "@worthit/cases";
import { ConfigError, messageOf } from "@worthit/flow";
import { Registry } from "prom-client";
import { type Health, healthCheck } from "./health.ts";
import { installationMetrics } from "./installation-metrics.ts";
import { processMetrics } from "./process-metrics.ts";

type Phase = "starting" | "running" | "stopping";

export interface Monitor extends Stoppable {
  url: string;
  watch(system: System): void;
  /** Only a process that is "running" can be ready. */
  enter(phase: Phase): void;
}

interface Watched {
  health(): Promise<Health>;
  metrics(): Promise<string>;
}

type Answer = [status: number, type: string, body: string];

const json = (status: number, body: object): Answer => [status, "application/json", JSON.stringify(body)];

/**
 * Serves /healthz, /readyz and /metrics. It needs no system to start, so that a process is seen to be alive
 * all through a long migration, and all through the wait for its last calls.
 */
export async function startMonitor(
  { host, port }: { host: string; port: number },
  log: Log,
): Promise<Monitor> {
  let phase: Phase = "starting";
  let watched: Watched | undefined;

  async function answer(path: string | undefined): Promise<Answer> {
    // Liveness asks no server, because restarting the process would not fix an outage, and would cut its calls
    // short.
    if (path === "/healthz") return json(200, { ok: true });
    if (path === "/metrics") return [200, Registry.PROMETHEUS_CONTENT_TYPE, (await watched?.metrics()) ?? ""];
    if (path !== "/readyz") return json(404, { error: "This port has /healthz, /readyz and /metrics." });
    const health = await watched?.health();
    const ok = phase === "running" && health?.postgres === true && health.redis;
    return json(ok ? 200 : 503, { ok, phase, ...health });
  }

  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(request.url?.split("?")[0]).catch((err) => {
      log.error({ err }, "A probe or a scrape failed");
      return json(500, { error: "This failed. The process's log says why." });
    });
    response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(body);
  });
  await once(server.listen(port, host), "listening").catch((error) => {
    const remedy = "Give each process on a machine its own --metrics-port, and check --metrics-host.";
    throw new ConfigError(`Health and metrics cannot be served: ${messageOf(error)}. ${remedy}`);
  });

  const address = server.address();
  const bound = typeof address === "object" && address ? address.port : port;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${bound}`;
  log.info({ url }, "Serving health and metrics");
  return {
    url,
    enter(next) {
      phase = next;
    },
    watch(system) {
      watched = watch(system);
    },
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function watch(system: System): Watched {
  const health = healthCheck(system);
  const own = processMetrics();
  const installation = installationMetrics(system);
  system.observers.push(own);
  return {
    health,
    async metrics() {
      const now = await health();
      const shared = now.postgres
        ? await installation(now.redis || now.redisTrouble !== undefined)
        : undefined;
      return `${await own.text(now)}\n${shared ?? ""}`;
    },
  };
}
