import { fork } from "node:child_process";
import { resolve } from "node:path";
import { type Config, clientsFor, newSecret, openSystem, requireMode, type System } from "@worthit/cases";
import type { Example } from "@worthit/flow";
import { QUEUES } from "@worthit/ledger";
import type { Script } from "@worthit/simulator";
import { z } from "zod";
import { logAt } from "../context.ts";
import { aborted } from "../stop-signal.ts";

export interface StackOptions {
  config: Config;
  configFile: string | undefined;
  live: boolean;
  /** Where the servers keep their data. Without it, nothing is kept. */
  dataDir?: string;
  /** Decides what the simulated models answer, in place of the flows' examples. */
  script?: Script;
  signal: AbortSignal;
}

/** Private servers, the simulator unless live, and whatever processes are started on them. */
export interface Stack {
  system: System;
  env: Record<"DATABASE_URL" | "REDIS_URL" | "WORTHIT_INGEST_TOKEN", string> & NodeJS.ProcessEnv;
  start(...args: string[]): Promise<string | undefined>;
  startWorkers(): Promise<unknown>;
  /** Stops the processes started so far, and teaches the simulator the config that the next ones will have. */
  clear(next: Config): Promise<void>;
  /** Rejects as soon as a process dies that had started well. */
  failure(): Promise<unknown>;
}

/** Blanked rather than removed, so that a .env file cannot fill them in again. */
const PROVIDER_VARIABLES = {
  ANTHROPIC_FOUNDRY_API_KEY: "",
  ANTHROPIC_FOUNDRY_BASE_URL: "",
  ANTHROPIC_FOUNDRY_RESOURCE: "",
};

/** A throw-away run sends no webhooks, alerts or traces. */
const DELIVERY_VARIABLES = { WORTHIT_WEBHOOK_URL: "", WORTHIT_ALERTS_URL: "", OTEL_SDK_DISABLED: "true" };

/** Does the work on a stack, and then takes it down in reverse order, whatever happened. */
export async function withStack(options: StackOptions, work: (stack: Stack) => Promise<void>): Promise<void> {
  const { config, configFile, live, dataDir, signal } = options;
  if (live) for (const queue of QUEUES) await clientsFor(queue, config, process.env).close();

  const undo: (() => Promise<unknown>)[] = [];
  try {
    const { startServices } = await import("@worthit/services");
    const services = await startServices({ dataDir, announce: (line) => console.error(line) });
    undo.push(services.stop);
    signal.throwIfAborted();

    const simulator = live ? null : await startSimulatorFor(config);
    if (simulator) undo.push(() => simulator.close());
    simulator?.script(options.script);

    const system = await openSystem({ config, log: logAt("warn"), ...services });
    undo.push(system.close);
    await requireMode(system, live ? "live" : "simulated");
    signal.throwIfAborted();

    const env = {
      ...process.env,
      ...(simulator && { ...PROVIDER_VARIABLES, ...simulator.env, WORTHIT_SIMULATOR_URL: simulator.url }),
      ...(dataDir ? {} : DELIVERY_VARIABLES),
      DATABASE_URL: services.databaseUrl,
      REDIS_URL: services.redisUrl,
      WORTHIT_CONFIG: configFile ? resolve(configFile) : "",
      WORTHIT_INGEST_TOKEN: process.env.WORTHIT_INGEST_TOKEN || newSecret(),
      // Metrics are off, since the processes could not all use one port.
      WORTHIT_METRICS_PORT: "",
      WORTHIT_SHOW_FLOW_ERRORS: "1",
      WORTHIT_LOG_LEVEL: process.env.WORTHIT_LOG_LEVEL || "warn",
    };
    const children: Child[] = [];
    undo.push(() => Promise.all(children.map((child) => child.stop())));
    const died = new AbortController();
    const start = (...args: string[]): Promise<string | undefined> => {
      const child = startChild(args, env);
      children.push(child);
      child.ready.then(
        () => child.alive.catch((error) => died.abort(error)),
        () => {},
      );
      return child.ready;
    };
    await work({
      system,
      env,
      start,
      startWorkers: () => Promise.all(QUEUES.map((queue) => start("worker", queue))),
      async clear(next) {
        await Promise.all(children.splice(0).map((child) => child.stop()));
        simulator?.learn(examplesOf(next));
      },
      failure: () => aborted(died.signal).then(() => died.signal.throwIfAborted()),
    });
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

const examplesOf = ({ flows }: Config): Example[] =>
  [...flows.values()].flatMap((flow) => flow.examples ?? []);

async function startSimulatorFor(config: Config) {
  const { startSimulator } = await import("@worthit/simulator");
  return startSimulator({ examples: examplesOf(config) });
}

interface Child {
  /** Resolves with its URL, if it has one. */
  ready: Promise<string | undefined>;
  /** Rejects if it ends before it is asked to. */
  alive: Promise<void>;
  stop(): Promise<void>;
}

const Ready = z.object({ ready: z.literal(true), url: z.string().optional() });

/** Runs a worthit command in a process of its own, which ends when this one does, however that happens. */
function startChild(args: string[], env: NodeJS.ProcessEnv): Child {
  // In its own process group, so that Ctrl-C reaches only us and the parts stop in order.
  const child = fork(process.argv[1] ?? "", args, { env, detached: true, stdio: ["ignore", 2, 2, "ipc"] });
  let stopping = false;
  const exited = new Promise<void>((resolve) => child.once("exit", () => resolve()));
  const alive = exited.then(() => {
    if (!stopping)
      throw new Error(`"worthit ${args.join(" ")}" ended with ${child.exitCode ?? child.signalCode}.`);
  });
  const announced = new Promise<string | undefined>((resolve) => {
    child.on("message", (message) => resolve(Ready.parse(message).url));
  });
  return {
    alive,
    ready: Promise.race([announced, alive.then(() => undefined)]),
    stop() {
      stopping = true;
      if (child.connected) child.disconnect();
      return exited;
    },
  };
}
