import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { type System, searchCases } from "@worthit/cases";
import { ConfigError, messageOf } from "@worthit/flow";
import { loadConfig } from "@worthit/sdk/config";
import { DEMOS, type Demo } from "@worthit/sdk/demo";
import { configFileOf } from "../context.ts";
import { announceDev, runningDev } from "../local/dev-file.ts";
import { fillWithDemo } from "../local/play-demo.ts";
import type { Stack } from "../local/stack.ts";
import { withStack } from "../local/stack.ts";
import { watchSources } from "../local/watch.ts";
import { command, portOption } from "../options.ts";
import { complain, print } from "../print/output.ts";
import { aborted, stopSignal } from "../stop-signal.ts";

interface DevOptions {
  live?: boolean;
  empty?: boolean;
  port?: number;
  consolePort?: number;
}

const OPERATOR = "developer";

const SIMULATOR_VARIABLES = [
  "TYPESAFE_API_KEY",
  "TYPESAFE_BASE_URL",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_BASE_URL",
  "WORTHIT_SIMULATOR_URL",
];

export const dev = command("dev", "run every process on private servers until stopped", "dev", "dev --live")
  .option("--live", "call the real providers, with the keys in the environment, and spend real money")
  .option("--empty", "do not fill a new database with the demo day")
  .addOption(portOption("--port <n>", "ingest's HTTP port (default: any free one)"))
  .addOption(portOption("--console-port <n>", "the console's port (default: any free one)"))
  .action(async ({ live = false, empty = false, port = 0, consolePort = 0 }: DevOptions) => {
    const other = runningDev();
    if (other) throw new ConfigError(`"worthit dev" already runs in this folder, as process ${other.pid}.`);
    const signal = stopSignal();
    const configFile = configFileOf(dev);
    const config = await loadConfig(configFile);
    const dataDir = `.worthit/${live ? "live" : "simulated"}`;

    await withStack({ config, configFile, live, dataDir, signal }, async (stack) => {
      const { env, system } = stack;
      const link = await signInLink(system);
      const demo = live || empty ? undefined : await demoFor(system);
      const [ingest, page] = await startAll(stack, port, consolePort);
      const ports = [ingest, page].map((url = "") => Number(new URL(url).port));
      const watcher = configFile
        ? await watchSources(dirname(resolve(configFile)), (file) => reload(stack, file, ports))
        : undefined;
      const { DATABASE_URL, REDIS_URL, WORTHIT_CONFIG } = env;
      const simulator = live
        ? undefined
        : Object.fromEntries(SIMULATOR_VARIABLES.map((name) => [name, env[name]]));
      const withdraw = announceDev({ DATABASE_URL, REDIS_URL, WORTHIT_CONFIG, simulator });
      await print(
        live
          ? "worthit is running LIVE: calls cost real money, within the budgets."
          : "worthit is running on simulated models.",
        "",
        `  Console   ${page}${link}`,
        `  Queues    ${page}/queues`,
        `  Events    POST ${ingest}/v1/events  (bearer token ${env.WORTHIT_INGEST_TOKEN})`,
        `  Redis     ${REDIS_URL}  (streams ${system.keys.events} and ${system.keys.outcomes})`,
        `  Postgres  ${DATABASE_URL}`,
        "",
        `The console's link signs you in.${watcher ? " Saving a file reloads the flows." : ""}`,
        ...(demo ? ['A demo day is arriving, with ids that begin "demo-". --empty leaves it out.'] : []),
        'Other worthit commands in this folder join it: try "worthit send FILE" and "worthit cases". Ctrl-C stops it.',
      );
      if (demo) {
        fillWithDemo(system, demo, signal).catch((error) => {
          if (!signal.aborted) complain(`The demo day was cut short: ${messageOf(error)}`);
        });
      }
      await Promise.race([aborted(signal), stack.failure()]).finally(() => {
        withdraw();
        return watcher?.stop();
      });
    });
  });

const startAll = ({ start, startWorkers }: Stack, port = 0, consolePort = 0) =>
  Promise.all([
    start("ingest", "--port", `${port}`),
    start("console", "--port", `${consolePort}`),
    startWorkers(),
  ]);

/** Starts the processes anew on the same servers and ports. A config that does not load leaves the old ones running. */
async function reload(stack: Stack, file: string, ports: number[]): Promise<void> {
  // The config's own imports are read anew only if they have left the cache.
  const { cache } = createRequire(import.meta.url);
  for (const path of Object.keys(cache)) if (!path.includes("node_modules")) delete cache[path];
  try {
    await stack.clear(await loadConfig(stack.env.WORTHIT_CONFIG));
    await startAll(stack, ...ports);
    await print(`Reloaded, since ${file} changed.`);
  } catch (error) {
    for (const line of `Not reloaded. Mend this, and save again: ${messageOf(error)}`.split("\n"))
      complain(line);
  }
}

/** Makes a one-time link for an operator whose password nobody knows. */
async function signInLink(system: System): Promise<string> {
  const { addOperator, issue } = await import("@worthit/console");
  await addOperator(system, { name: OPERATOR, role: "admin" });
  return `/login?link=${await issue(system, "link", OPERATOR)}`;
}

/** The demo day, if the database has no case yet and the config has the flows for it. */
async function demoFor({ db, config }: System): Promise<Demo | undefined> {
  const demo = DEMOS.day(new Date());
  const fits = demo.waves.flat().every(({ type }) => config.flows.has(type));
  return fits && (await searchCases(db.read, { limit: 1 })).length === 0 ? demo : undefined;
}
