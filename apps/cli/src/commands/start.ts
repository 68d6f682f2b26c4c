import { QUEUES } from "@worthit/ledger";
import { prepareWorker } from "@worthit/worker";
import { configOf } from "../context.ts";
import { command, hostOption, portOption } from "../options.ts";
import {
  consoleRole,
  ingestRole,
  type MetricsOptions,
  metricsHostOption,
  metricsPortOption,
  serve,
} from "../roles.ts";

export const start = command(
  "start",
  "run every role in one process: production for a small site",
  "start",
  "start --host 0.0.0.0 --metrics-port 9464",
)
  .addOption(portOption("--port <n>", "ingest's HTTP port, which needs WORTHIT_INGEST_TOKEN (default: 8080)"))
  .addOption(portOption("--console-port <n>", "the console's port (default: 3000)"))
  .addOption(hostOption())
  .addOption(metricsPortOption())
  .addOption(metricsHostOption())
  .action(async (options: MetricsOptions & { host: string; port?: number; consolePort?: number }) => {
    const config = await configOf(start);
    const workers = QUEUES.map((queue) => prepareWorker(queue, config, process.env));
    const roles = [
      ...workers,
      ingestRole(options),
      consoleRole({ host: options.host, port: options.consolePort }),
    ];
    await serve(config, roles, options);
  });
