import {
  type Config,
  clientsFor,
  type Environment,
  type Stoppable,
  type System,
  startQueueWorker,
} from "@worthit/engine/runtime";
import type { QueueName } from "@worthit/ledger";

/** Calls in flight. Triage is short and plentiful; Claude's calls are long, and each holds more money. */
const USUAL_CONCURRENCY: Record<QueueName, number> = { fast: 50, expensive: 10, nightly: 20 };

export type StartWorker = (system: System) => Promise<Stoppable>;

/** Checks the worker's keys at once, so that a wrong set-up is named before any server is touched. */
export function prepareWorker(
  queue: QueueName,
  config: Config,
  env: Environment,
  concurrency?: number,
): StartWorker {
  const clients = clientsFor(queue, config, env);
  return async (system) => {
    const { log } = system;
    if (queue === "fast" && !clients.claude && config.models.triageFallback) {
      log.warn("This worker has no key for Claude, so nothing stands in while Jev is down.");
    }
    const options = { queue, clients, concurrency: concurrency ?? USUAL_CONCURRENCY[queue] };
    const worker = await startQueueWorker(system, options);
    log.info({ queue, concurrency: options.concurrency, mode: clients.mode }, "The worker is ready");
    return { stop: () => worker.stop().then(clients.close) };
  };
}
