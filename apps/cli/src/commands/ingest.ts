import { configOf } from "../context.ts";
import { command, hostOption, portOption } from "../options.ts";
import { ingestRole, type MetricsOptions, metricsHostOption, metricsPortOption, serve } from "../roles.ts";

export const ingest = command(
  "ingest",
  "take events from the Redis stream and over HTTP",
  "ingest --port 8080",
)
  .addOption(portOption("--port <n>", "the HTTP port, which needs WORTHIT_INGEST_TOKEN (default: 8080)"))
  .addOption(hostOption())
  .addOption(metricsPortOption())
  .addOption(metricsHostOption())
  .action(async (options: MetricsOptions & { host: string; port?: number }) =>
    serve(await configOf(ingest), [ingestRole(options)], options),
  );
