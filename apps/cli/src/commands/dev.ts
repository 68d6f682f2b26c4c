import { ConfigError } from "@worthit/engine/runtime";
import { loadConfig } from "@worthit/sdk/config";
import { configFileOf } from "../context.ts";
import { announceDev, runningDev } from "../local/dev-file.ts";
import { withStack } from "../local/stack.ts";
import { command, portOption } from "../options.ts";
import { print } from "../print/output.ts";
import { newSecret } from "../roles.ts";
import { aborted, stopSignal } from "../stop-signal.ts";

export const dev = command("dev", "run every process on private servers until stopped", "dev", "dev --live")
  .option("--live", "call the real providers, with the keys in the environment, and spend real money")
  .addOption(portOption("--port <n>", "ingest's HTTP port (default: any free one)"))
  .addOption(portOption("--console-port <n>", "the console's port (default: any free one)"))
  .action(
    async ({
      live = false,
      port = 0,
      consolePort = 0,
    }: {
      live?: boolean;
      port?: number;
      consolePort?: number;
    }) => {
      const other = runningDev();
      if (other) throw new ConfigError(`"worthit dev" already runs in this folder, as process ${other.pid}.`);
      const signal = stopSignal();
      const configFile = configFileOf(dev);
      const config = await loadConfig(configFile);
      const dataDir = `.worthit/${live ? "live" : "simulated"}`;

      await withStack(
        { config, configFile, live, dataDir, signal },
        async ({ env, system, start, startWorkers, failure }) => {
          env.WORTHIT_CONSOLE_PASSWORD ||= newSecret();
          const [ingest, page] = await Promise.all([
            start("ingest", "--port", `${port}`),
            start("console", "--port", `${consolePort}`),
            startWorkers(),
          ]);
          const { DATABASE_URL, REDIS_URL, WORTHIT_CONFIG } = env;
          const withdraw = announceDev({ DATABASE_URL, REDIS_URL, WORTHIT_CONFIG });
          await print(
            live
              ? "worthit is running LIVE: calls cost real money, within the budgets."
              : "worthit is running on simulated models.",
            "",
            `  Console   ${page}/queues  (any name, password ${env.WORTHIT_CONSOLE_PASSWORD})`,
            `  Events    POST ${ingest}/v1/events  (bearer token ${env.WORTHIT_INGEST_TOKEN})`,
            `  Redis     ${REDIS_URL}  (streams ${system.keys.events} and ${system.keys.outcomes})`,
            `  Postgres  ${DATABASE_URL}`,
            "",
            'Other worthit commands in this folder join it: try "worthit send FILE" and "worthit cases". Ctrl-C stops it.',
          );
          await Promise.race([aborted(signal), failure()]).finally(withdraw);
        },
      );
    },
  );
