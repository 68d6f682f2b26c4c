import { dayOf } from "@worthit/ledger";
import {
  alertOf,
  claimRateFetch,
  currentRate,
  emit,
  nowIn,
  saveRate,
  scheduleRateFetch,
} from "@worthit/store";
import { DateTime } from "luxon";
import { exchange, reachOf } from "../delivery/http.ts";
import { toMs } from "../duration.ts";
import { throttledWarning } from "../log.ts";
import { type Stoppable, startLoop } from "../loop.ts";
import type { System } from "../system.ts";
import { daysBetween, rateFrom } from "./judge.ts";
import { BANK_ZONE, termsOfToday } from "./terms.ts";

/** The bank publishes at about 13:00. */
const FETCH_HOUR = 14;
const RETRY_MS = toMs("1h");
const TIMEOUT_MS = toMs("15s");
/** A whole year's file is under half of this. */
const MOST_BYTES = 1024 * 1024;
/** Easter and the new year leave five days between two rates. */
const STALE_AFTER_DAYS = 5;

/** Keeps `system.terms` on the latest stored rate, and fetches the next when no other process has. */
export function startRateKeeper(system: System, url: string): Stoppable {
  const { db, log, config } = system;
  const stopping = new AbortController();
  const forbidden = "A simulated database fetches only from loopback, so the bank's rate is not read.";
  const warnForbidden = throttledWarning(log, forbidden, toMs("1d"));

  const loop = startLoop("Keeping the exchange rate", 1000, log, async () => {
    const reach = reachOf(system, url);
    if (reach === "forbidden") warnForbidden(undefined);
    if (reach === "allowed" && (await claimRateFetch(db.sql, RETRY_MS))) {
      const error = await fetchRate(system, url, stopping.signal);
      if (stopping.signal.aborted) return scheduleRateFetch(db.sql, await nowIn(db.sql));
      if (error) log.warn({ error }, "The exchange rate could not be read; the last good one stays");
      await alertIfStale(system, error);
    }
    system.terms = await termsOfToday(db.sql, config);
  });

  return {
    stop() {
      stopping.abort();
      return loop.stop();
    },
  };
}

/** Returns what went wrong, if anything did. */
async function fetchRate({ db }: System, url: string, stopping: AbortSignal): Promise<string | null> {
  const answer = await exchange(url, null, { timeoutMs: TIMEOUT_MS, stopping }, textOf);
  if (!answer.ok) return answer.error;
  const [now, lastGood] = await Promise.all([nowIn(db.sql), currentRate(db.sql, BANK_ZONE)]);
  const reading = rateFrom(answer.value, dayOf(now, BANK_ZONE), lastGood);
  if (!reading.ok) return reading.error;

  await saveRate(db.sql, reading.rate);
  const todays = DateTime.fromJSDate(now, { zone: BANK_ZONE }).set({ hour: FETCH_HOUR }).startOf("hour");
  await scheduleRateFetch(db.sql, todays.plus({ days: todays.toJSDate() > now ? 0 : 1 }).toJSDate());
  return null;
}

/** Empty if the body is too long to be the feed. */
async function textOf(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) return "";
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function alertIfStale({ db, config }: System, error: string | null): Promise<void> {
  return db.transaction(async (tx) => {
    const [now, rate] = await Promise.all([nowIn(tx.sql), currentRate(tx.sql, BANK_ZONE)]);
    const today = dayOf(now, BANK_ZONE);
    if (rate && daysBetween(rate.day, today) <= STALE_AFTER_DAYS) return;
    const state = rate
      ? `The dollar is still booked at ${rate.usdRate} RON, the rate of ${rate.day}.`
      : `No exchange rate is known yet, so the dollar is booked at ${config.terms.usdRate} RON.`;
    await emit(tx, [alertOf("rate_stale", `${state} ${error ?? "The feed has nothing newer."}`, today)]);
  });
}
