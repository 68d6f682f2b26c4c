import { configOf } from "../context.ts";
import { command, hostOption, portOption } from "../options.ts";
import { consoleRole, type MetricsOptions, metricsHostOption, metricsPortOption, serve } from "../roles.ts";

export const webConsole = command(
  "console",
  "serve the web console, with Bull Board at /queues",
  "console --port 3000",
)
  .addOption(portOption("--port <n>", "the port (default: 3000)"))
  .addOption(hostOption())
  .addOption(metricsPortOption())
  .addOption(metricsHostOption())
  .action(async (options: MetricsOptions & { host: string; port?: number }) =>
    serve(await configOf(webConsole), [consoleRole(options)], options),
  );
