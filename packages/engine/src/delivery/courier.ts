import { setMaxListeners } from "node:events";
import {
  alertOf,
  claimDeliveries,
  type DeliveryRow,
  type Destination,
  emit,
  markDelivered,
  markUndelivered,
  nowIn,
} from "@worthit/store";
import { isSimulated } from "../books.ts";
import { toMs } from "../duration.ts";
import { type Envelope, envelopeOf } from "../envelope.ts";
import { throttledWarning } from "../log.ts";
import { type Stoppable, startLoop } from "../loop.ts";
import type { System } from "../system.ts";
import { exchange, type Message, reachOf } from "./http.ts";

export interface Route {
  destination: Destination;
  url: string;
  timeoutMs: number;
  /** Requests at once, from one process. */
  width: number;
  write(envelope: Envelope): Message;
}

/** After each failed attempt: eleven attempts in about a day. */
const PAUSES_MS = (["5s", "30s", "2m", "10m", "30m", "1h", "2h", "4h", "8h", "8h"] as const).map(toMs);
const ALERT_FROM_ATTEMPT = 3;
const FAILING = "delivery_failing";
const POLL_MS = 250;
/** Beyond the request's time-out, for writing down what became of it. */
const LEASE_MARGIN_MS = 30_000;

/** Sends one destination's deliveries. Any number of processes may run one. */
export function startCourier(system: System, route: Route): Stoppable {
  const { db, log } = system;
  const { destination, url, timeoutMs, width } = route;
  const stopping = new AbortController();
  setMaxListeners(width, stopping.signal);
  const forbidden = `A simulated database delivers only to loopback, and ${destination}.url is elsewhere.`;
  const warnForbidden = throttledWarning(log, forbidden, toMs("1h"));
  const warnFailed = throttledWarning(log, `A delivery to ${destination}.url failed`);

  async function attempt(delivery: DeliveryRow): Promise<void> {
    const message = route.write(envelopeOf(delivery, isSimulated(system)));
    const sent = await exchange(url, message, { timeoutMs, stopping: stopping.signal }, (body) =>
      body.dump(),
    );
    if (sent.ok) return markDelivered(db.sql, delivery);
    warnFailed(new Error(sent.error));
    await recordFailure(system, delivery, sent.error);
  }
  const refuse = (delivery: DeliveryRow): Promise<void> =>
    markUndelivered(db.sql, delivery, { error: forbidden, retryInMs: null });

  const loop = startLoop(`Delivering to ${destination}.url`, POLL_MS, log, async () => {
    const reach = reachOf(system, url);
    if (reach === "unknown") return false;
    if (reach === "forbidden") warnForbidden(undefined);

    const lease = { limit: width, leaseMs: timeoutMs + LEASE_MARGIN_MS };
    const due = await claimDeliveries(db.sql, destination, lease);
    const ended = await Promise.allSettled(due.map(reach === "allowed" ? attempt : refuse));
    for (const ending of ended) if (ending.status === "rejected") throw ending.reason;
    return due.length > 0;
  });

  return {
    stop() {
      stopping.abort();
      return loop.stop();
    },
  };
}

function recordFailure({ db }: System, delivery: DeliveryRow, error: string): Promise<void> {
  const { destination, attempts, type, data } = delivery;
  const pauseMs = PAUSES_MS[attempts - 1];
  // The jitter spreads out what failed together.
  const retryInMs = pauseMs === undefined ? null : Math.round(pauseMs * (1 + Math.random() / 10));
  // The alert is delivered too, and its own failure must not raise another.
  const isOwnAlert = type === "alert.raised" && data.code === FAILING;

  return db.transaction(async (tx) => {
    await markUndelivered(tx.sql, delivery, { error, retryInMs });
    if (attempts < ALERT_FROM_ATTEMPT || isOwnAlert) return;
    const hour = (await nowIn(tx.sql)).toISOString().slice(0, 13);
    const message = `Deliveries to ${destination}.url are failing. ${error} See "worthit deliveries".`;
    await emit(tx, [alertOf(FAILING, message, `${destination}/${hour}`)]);
  });
}
