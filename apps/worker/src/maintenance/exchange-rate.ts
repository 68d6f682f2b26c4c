import {
  alertOf,
  currentRate,
  emit,
  nowIn,
  rulesOfToday,
  type Stoppable,
  type System,
  startLoop,
  throttledWarning,
} from "@worthit/cases";
import { dayOf, daysBetween, toMs } from "@worthit/flow";
import type { Rate, RateFeed, Sql } from "@worthit/ledger";
import type { Environment } from "@worthit/providers";
import { agentFor } from "@worthit/providers";
import getStream, { MaxBufferError } from "get-stream";
import { DateTime } from "luxon";
import { reachOf, sendOnce } from "./http.ts";

const RETRY_MS = toMs("1h");
const TIMEOUT_MS = toMs("15s");
const MAX_BYTES = 1024 * 1024;

/** Keeps `system.rules` on the latest stored exchange rate, and fetches the next rate if no other process has. */
export function startRateKeeper(system: System, feed: RateFeed, env: Environment): Stoppable {
  const { db, log, config } = system;
  const stopping = new AbortController();
  const forbidden = "A simulated database fetches only from loopback, so the bank's rate is not read.";
  const warnForbidden = throttledWarning(log, forbidden, toMs("1d"));

  const loop = startLoop("Keeping the exchange rate", 1000, log, async () => {
    const reach = reachOf(system, feed.url);
    if (reach === "forbidden") warnForbidden(undefined);
    if (reach === "allowed" && (await claimRateFetch(db.sql, RETRY_MS))) {
      const error = await fetchRate(system, feed, stopping.signal, env);
      if (stopping.signal.aborted) return scheduleRateFetch(db.sql, await nowIn(db.sql));
      if (error) log.warn({ error }, "The exchange rate could not be read; the last good one stays");
      await alertIfStale(system, feed, error);
    }
    system.rules = { ...system.rules, usdRate: (await rulesOfToday(db.sql, config)).usdRate };
  });

  return {
    stop() {
      stopping.abort();
      return loop.stop();
    },
  };
}

/** Returns what went wrong, if anything did. */
async function fetchRate(
  { db }: System,
  feed: RateFeed,
  stopping: AbortSignal,
  env: Environment,
): Promise<string | null> {
  const dispatcher = agentFor(feed.url, env, {});
  const answer = await sendOnce(feed.url, null, { timeoutMs: TIMEOUT_MS, stopping, dispatcher }, textOf);
  await dispatcher.destroy();
  if (!answer.ok) return answer.error;
  const [now, lastGood] = await Promise.all([nowIn(db.sql), currentRate(db.sql, feed.timeZone)]);
  const reading = feed.rateFrom(answer.value, dayOf(now, feed.timeZone), lastGood);
  if (!reading.ok) return reading.error;

  await saveRate(db.sql, reading.rate);
  const todays = DateTime.fromJSDate(now, { zone: feed.timeZone })
    .set({ hour: feed.fetchHour })
    .startOf("hour");
  await scheduleRateFetch(db.sql, todays.plus({ days: todays.toJSDate() > now ? 0 : 1 }).toJSDate());
  return null;
}

/** Empty if the body is too long to be the feed. */
const textOf = (body: AsyncIterable<Buffer>): Promise<string> =>
  getStream(body, { maxBuffer: MAX_BYTES }).catch((error) =>
    error instanceof MaxBufferError ? "" : Promise.reject(error),
  );

function alertIfStale({ db, config }: System, feed: RateFeed, error: string | null): Promise<void> {
  return db.transaction(async (tx) => {
    const [now, rate] = await Promise.all([nowIn(tx.sql), currentRate(tx.sql, feed.timeZone)]);
    const today = dayOf(now, feed.timeZone);
    if (rate && daysBetween(rate.day, today) <= feed.staleAfterDays) return;
    const state = rate
      ? `The dollar is still booked at ${rate.usdRate} ${config.rules.currency}, the rate of ${rate.day}.`
      : `No exchange rate is known yet, so the dollar is booked at ${config.rules.usdRate} ${config.rules.currency}.`;
    await emit(tx, [alertOf("rate_stale", `${state} ${error ?? "The feed has nothing newer."}`, today)]);
  });
}

async function saveRate(sql: Sql, { day, usdRate }: Rate): Promise<void> {
  await sql`
    insert into worthit.rates (day, usd_rate) values (${day}::text::date, ${usdRate}::numeric)
    on conflict (day) do update set usd_rate = excluded.usd_rate`;
}

/**
 * Returns true in exactly one process when a fetch is due. The next fetch is then due in `retryMs`, unless that
 * process reschedules it.
 */
async function claimRateFetch(sql: Sql, retryMs: number): Promise<boolean> {
  const { count } = await sql`
    insert into worthit.rate_fetch as f (due_at)
    select worthit.now() + ${retryMs}::bigint * interval '1 ms'
    where not exists (select from worthit.rate_fetch where due_at > worthit.now())
    on conflict ("only") do update set due_at = excluded.due_at where f.due_at <= worthit.now()`;
  return count > 0;
}

async function scheduleRateFetch(sql: Sql, dueAt: Date): Promise<void> {
  await sql`update worthit.rate_fetch set due_at = ${dueAt}`;
}
