import { QUEUES, type QueueName } from "@worthit/ledger";
import { prepareWorker } from "@worthit/worker";
import { Argument } from "commander";
import { configOf } from "../context.ts";
import { command, wholeNumber } from "../options.ts";
import { type MetricsOptions, metricsHostOption, metricsPortOption, serve } from "../roles.ts";

export const worker = command(
  "worker",
  "run one queue's cases",
  "worker expensive --concurrency 20 --metrics-port 9464",
)
  .addArgument(new Argument("<queue>", "the queue").choices(QUEUES))
  .option(
    "--concurrency <n>",
    "calls in flight; a fast worker takes twice as many cases (default: 50 fast, 10 expensive, 20 nightly)",
    wholeNumber(1, 10_000),
  )
  .addOption(metricsPortOption())
  .addOption(metricsHostOption())
  .action(async (queue: QueueName, options: MetricsOptions & { concurrency?: number }) => {
    const config = await configOf(worker);
    await serve(config, [prepareWorker(queue, config, process.env, options.concurrency)], options);
  });
