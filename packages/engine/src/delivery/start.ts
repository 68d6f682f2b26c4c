import { pruneDeliveries, repeatAlarms, retireDestinations, SWEEP_PAGE } from "@worthit/store";
import { serveDestinations } from "../books.ts";
import type { Config } from "../config.ts";
import { toMs } from "../duration.ts";
import { type Stoppable, startLoop } from "../loop.ts";
import type { Environment } from "../providers.ts";
import { OUTCOMES_KEPT_MS } from "../redis/dispatcher.ts";
import type { System } from "../system.ts";
import { alertMessage } from "./alert-message.ts";
import { type Route, startCourier } from "./courier.ts";
import { webhookWriter } from "./webhook.ts";

const ALERT_TIMEOUT_MS = 10_000;
/** Long enough for a deployment in which some processes have the URL and others not yet. */
const UNSERVED_MS = toMs("1d");

/** Starts nothing if a setting is wrong. */
export function startDelivery(system: System, env: Environment): Stoppable[] {
  const { config, db, log } = system;
  return [
    ...[...routesOf(config, env)].map((route) => startCourier(system, route)),
    startLoop("Repeating danger alerts", 1000, log, async () => {
      return (await db.transaction((tx) => repeatAlarms(tx, config.alerts.repeatMs))) >= SWEEP_PAGE;
    }),
    startLoop("Tidying deliveries", toMs("1m"), log, async () => {
      await serveDestinations(db, config);
      await retireDestinations(db.sql, UNSERVED_MS);
      return (await pruneDeliveries(db.sql, OUTCOMES_KEPT_MS, SWEEP_PAGE)) >= SWEEP_PAGE;
    }),
  ];
}

function* routesOf({ webhook, alerts }: Config, env: Environment): Iterable<Route> {
  if (webhook.url) {
    const write = webhookWriter(env.WORTHIT_WEBHOOK_SECRET);
    yield { destination: "webhook", url: webhook.url, timeoutMs: webhook.timeoutMs, width: 16, write };
  }
  if (alerts.url) {
    const write: Route["write"] = (alert) => alertMessage(alert, alerts.format);
    // Chat services limit how fast they may be written to.
    yield { destination: "alerts", url: alerts.url, timeoutMs: ALERT_TIMEOUT_MS, width: 2, write };
  }
}
