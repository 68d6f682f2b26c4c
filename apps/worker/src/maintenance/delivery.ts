import { setMaxListeners } from "node:events";
import type { Database, Loop } from "@worthit/cases";
import {
  alertOf,
  type Config,
  type DeliveryRow,
  type Destination,
  type Envelope,
  emit,
  envelopeOf,
  nowIn,
  originOf,
  outcomeFrom,
  type Stoppable,
  type System,
  serveDestinations,
  setTransactionLimits,
  startLoop,
  throttledWarning,
} from "@worthit/cases";
import { toMs } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import type { Environment } from "@worthit/providers";
import { agentFor } from "@worthit/providers";
import { repeatAlarms } from "./danger-alerts.ts";
import { alertMessage, webhookWriter } from "./delivery-formats.ts";
import { type HttpMessage, reachOf, sendOnce } from "./http.ts";
import { SWEEP_PAGE } from "./recovery.ts";

const ALERT_TIMEOUT_MS = 10_000;
/** A destination is retired after no process has had its URL for this long, which outlasts any rolling deploy. */
const UNSERVED_MS = toMs("1d");

/**
 * Starts the senders for the webhook and alerts, and their upkeep. If a setting is wrong, it throws before starting
 * any.
 */
export function startDelivery(system: System, env: Environment): Stoppable[] {
  const { config, db, log } = system;
  return [
    ...[...targetsOf(config, env)].map((target) => startSender(system, target, env)),
    startLoop("Repeating danger alerts", 1000, log, async () => {
      return (await db.transaction((tx) => repeatAlarms(tx, config.alerts.repeatMs))) >= SWEEP_PAGE;
    }),
    startLoop("Tidying deliveries", toMs("1m"), log, async () => {
      await serveDestinations(db, config);
      await retireDestinations(db.sql, UNSERVED_MS);
      return (await pruneDeliveries(db.sql, config.outcomesKeptMs, SWEEP_PAGE)) >= SWEEP_PAGE;
    }),
  ];
}

function* targetsOf({ webhook, alerts }: Config, env: Environment): Iterable<DeliveryTarget> {
  if (webhook.url) {
    const write = webhookWriter(env.WORTHIT_WEBHOOK_SECRET, webhook.contentType);
    yield { destination: "webhook", url: webhook.url, timeoutMs: webhook.timeoutMs, concurrency: 16, write };
  }
  if (alerts.url) {
    const write: DeliveryTarget["write"] = (alert) => alertMessage(alert, alerts.format);
    // Chat services limit how fast they may be written to.
    yield { destination: "alerts", url: alerts.url, timeoutMs: ALERT_TIMEOUT_MS, concurrency: 2, write };
  }
}

interface DeliveryTarget {
  destination: Destination;
  url: string;
  timeoutMs: number;
  /** The most requests that one process sends at once. */
  concurrency: number;
  write(envelope: Envelope): HttpMessage;
}

/** The pause after each failed attempt. Together they give eleven attempts in about a day. */
const PAUSES_MS = (["5s", "30s", "2m", "10m", "30m", "1h", "2h", "4h", "8h", "8h"] as const).map(toMs);
const ALERT_FROM_ATTEMPT = 3;
const FAILING = "delivery_failing";
const POLL_MS = 250;
/** How long a claim outlasts the request's time-out, to leave time for recording the result. */
const LEASE_MARGIN_MS = 30_000;

/** Sends one destination's deliveries. Any number of processes may run one. */
function startSender(system: System, target: DeliveryTarget, env: Environment): Stoppable {
  const { db, log } = system;
  const { destination, url, timeoutMs, concurrency } = target;
  const stopping = new AbortController();
  setMaxListeners(concurrency, stopping.signal);
  const dispatcher = agentFor(url, env, {});
  const forbidden = `A simulated database delivers only to loopback, and ${destination}.url is elsewhere.`;
  const warnForbidden = throttledWarning(log, forbidden, toMs("1h"));
  const warnFailed = throttledWarning(log, `A delivery to ${destination}.url failed`);

  async function attempt(delivery: DeliveryRow): Promise<void> {
    const message = target.write(envelopeOf(delivery, originOf(system)));
    const sent = await sendOnce(url, message, { timeoutMs, stopping: stopping.signal, dispatcher }, (body) =>
      body.dump(),
    );
    if (sent.ok) return markDelivered(db.sql, delivery);
    warnFailed(new Error(sent.error));
    await recordFailure(system, delivery, sent);
  }
  const refuse = (delivery: DeliveryRow): Promise<void> =>
    markUndelivered(db.sql, delivery, { error: forbidden, retryInMs: null });

  const underWay = new Set<Promise<void>>();
  const loop: Loop = startLoop(`Delivering to ${destination}.url`, POLL_MS, log, async () => {
    const reach = reachOf(system, url);
    if (reach === "unknown") return false;
    if (reach === "forbidden") warnForbidden(undefined);

    const lease = { limit: concurrency - underWay.size, leaseMs: timeoutMs + LEASE_MARGIN_MS };
    if (lease.limit === 0) return false;
    // Each request frees its own place, so that one slow answer holds up no other delivery.
    for (const delivery of await claimDeliveries(db.sql, destination, lease)) {
      const sending = (reach === "allowed" ? attempt : refuse)(delivery)
        .catch(warnFailed)
        .finally(() => {
          underWay.delete(sending);
          loop.nudge();
        });
      underWay.add(sending);
    }
    return false;
  });

  return {
    async stop() {
      stopping.abort();
      await loop.stop();
      await Promise.all(underWay);
      await dispatcher.destroy();
    },
  };
}

/** A receiver that answers with one of these is under load, and gets a rest even if it names no time. */
const OVERLOADED = { statuses: [429, 502, 504], restMs: 5000 };

function recordFailure(
  { db }: System,
  delivery: DeliveryRow,
  { error, status = 0, retryAfterMs }: { error: string; status?: number; retryAfterMs?: number | null },
): Promise<void> {
  const { destination, attempts, type, data } = delivery;
  const pauseMs = PAUSES_MS[attempts - 1];
  // The jitter spreads out what failed together.
  const retryInMs =
    pauseMs === undefined
      ? null
      : Math.max(Math.round(pauseMs * (1 + Math.random() / 10)), retryAfterMs ?? 0);
  const restMs = retryAfterMs ?? (OVERLOADED.statuses.includes(status) ? OVERLOADED.restMs : 0);
  const isGone = status === 410;
  // The alert is delivered too, and its own failure must not raise another.
  const isOwnAlert = type === "alert.raised" && data.code === FAILING;

  return db.transaction(async (tx) => {
    await markUndelivered(tx.sql, delivery, { error, retryInMs });
    await tx.sql`
      update worthit.destinations
      set gone = gone or ${isGone}, slow_until = greatest(slow_until, worthit.now() + ${restMs}::int * interval '1 ms')
      where name = ${destination} and ${isGone || restMs > 0}`;
    if ((attempts < ALERT_FROM_ATTEMPT && !isGone) || isOwnAlert) return;
    const hour = (await nowIn(tx.sql)).toISOString().slice(0, 13);
    const message = `Deliveries to ${destination}.url ${isGone ? "have stopped" : "are failing"}. ${error} See "worthit deliveries".`;
    await emit(tx, [alertOf(FAILING, message, `${destination}/${hour}`)]);
  });
}

/** Claims due deliveries for `leaseMs`. Danger goes first, and each case's outcomes go one at a time, in order. */
async function claimDeliveries(
  sql: Database["sql"],
  destination: Destination,
  { limit, leaseMs }: { limit: number; leaseMs: number },
): Promise<DeliveryRow[]> {
  // The limits keep the plan on its indexes. Otherwise a backlog makes each claim read all of it.
  const [, rows] = await sql.batch([
    setTransactionLimits(sql),
    sql<DeliveryRow[]>`
    with due as materialized (
      select position from worthit.deliveries d
      where destination = ${destination} and state = 'pending' and due_at <= worthit.now()
        and not exists (select from worthit.destinations where name = ${destination} and gone)
        and (danger or not exists (select from worthit.destinations where name = ${destination} and slow_until > worthit.now()))
        and (case_id is null or position = (
          select min(position) from worthit.deliveries where case_id = d.case_id and state = 'pending'))
      order by danger desc, due_at limit ${limit} for no key update skip locked
    )
    update worthit.deliveries d
    set attempts = attempts + 1, tried_at = worthit.now(),
        due_at = worthit.now() + ${leaseMs}::bigint * interval '1 ms'
    from due join worthit.outcomes o using (position)
    where d.destination = ${destination} and d.position = due.position
    returning d.*, o.id, o.type, o.subject, o.tenant, o.data, o.created_at`,
  ]);
  return rows.map(outcomeFrom);
}

async function markDelivered(sql: Sql, { position, destination }: DeliveryRow): Promise<void> {
  await sql`
    update worthit.deliveries set state = 'delivered', due_at = null, error = null
    where position = ${position} and destination = ${destination}`;
}

/** With no `retryInMs`, the delivery is given up. Changes nothing if it has been claimed again since. */
async function markUndelivered(
  sql: Sql,
  { position, destination, attempts }: DeliveryRow,
  { error, retryInMs }: { error: string; retryInMs: number | null },
): Promise<void> {
  await sql`
    update worthit.deliveries
    set state = ${retryInMs === null ? "failed" : "pending"}, error = ${error},
        due_at = worthit.now() + ${retryInMs}::bigint * interval '1 ms'
    where position = ${position} and destination = ${destination} and state = 'pending' and attempts = ${attempts}`;
}

/** Forgets a page of old deliveries that arrived. Returns how many. */
async function pruneDeliveries(sql: Sql, keptMs: number, limit: number): Promise<number> {
  const { count } = await sql`
    delete from worthit.deliveries where (position, destination) in (
      select position, destination from worthit.deliveries
      where state = 'delivered' and tried_at < worthit.now() - ${keptMs}::bigint * interval '1 ms'
      limit ${limit} for update skip locked)`;
  return count;
}

/** Stops queueing for the destinations that no process has had a URL for in that long. */
async function retireDestinations(sql: Sql, unservedMs: number): Promise<void> {
  await sql`
    with retired as (
      delete from worthit.destinations
      where served_at < worthit.now() - ${unservedMs}::bigint * interval '1 ms' returning name
    )
    update worthit.deliveries set state = 'failed', due_at = null, error = 'No process has its URL any more.'
    where state = 'pending' and destination in (select name from retired)`;
}
