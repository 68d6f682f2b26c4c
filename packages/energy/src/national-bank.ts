import { daysBetween } from "@worthit/flow";
import type { Rate, RateFeed, RateReading } from "@worthit/ledger";
import Big from "big.js";
import { SaxesParser } from "saxes";
import { z } from "zod";

/** The National Bank of Romania's daily rates, in lei for one dollar. */
export const nationalBank: RateFeed = {
  url: "https://curs.bnr.ro/nbrfxrates.xml",
  timeZone: "Europe/Bucharest",
  // The bank publishes at about 13:00.
  fetchHour: 14,
  // Easter and the new year leave five days between two rates.
  staleAfterDays: 5,
  rateFrom,
};

/** A figure outside these is another currency's, or has lost its decimal point. */
const MIN_LEI = 2;
const MAX_LEI = 12;
/**
 * The most that a rate may differ from the last good one. The limit grows each day, so that a real leap is accepted
 * in the end.
 */
const MAX_JUMP = 0.1;
const MORE_EACH_DAY = 0.01;

/** The feed's latest rate on or before today, if it can be believed. */
export function rateFrom(xml: string, today: string, lastGood: Rate | undefined): RateReading {
  const rate = usdRatesIn(xml).findLast(({ day }) => day <= today);
  if (!rate) return { ok: false, error: "The answer is not the bank's feed, or has no dollar rate." };

  const lei = Number(rate.usdRate);
  const jumped =
    lastGood &&
    Math.abs(lei / Number(lastGood.usdRate) - 1) >
      MAX_JUMP + MORE_EACH_DAY * Math.abs(daysBetween(lastGood.day, rate.day));
  if (jumped || lei < MIN_LEI || lei > MAX_LEI)
    return { ok: false, error: `The feed gives ${rate.usdRate} for ${rate.day}, which is not plausible.` };
  return { ok: true, rate };
}

/** The bank changed its namespace from http to https in 2026. */
const NAMESPACES = ["https://www.bnr.ro/xsd", "http://www.bnr.ro/xsd"];

const Quote = z.object({
  day: z.iso.date(),
  lei: z.string().regex(/^\d{1,6}(\.\d{1,8})?$/),
  multiplier: z.string().regex(/^[1-9]\d{0,6}$/),
});

/** The dollar's rates in one of the bank's feeds, oldest first. Whatever is not such a feed has none. */
export function usdRatesIn(xml: string): Rate[] {
  const parser = new SaxesParser({ xmlns: true });
  const quotes: z.infer<typeof Quote>[] = [];
  let day = "";
  let open: z.infer<typeof Quote> | null = null;
  let broken = false;

  parser.on("error", () => {
    broken = true;
  });
  parser.on("opentag", ({ uri, local, attributes }) => {
    if (!NAMESPACES.includes(uri)) return;
    if (local === "Cube") day = attributes.date?.value ?? "";
    if (local !== "Rate" || attributes.currency?.value !== "USD") return;
    open = { day, lei: "", multiplier: attributes.multiplier?.value ?? "1" };
    quotes.push(open);
  });
  parser.on("text", (text) => {
    if (open) open.lei += text.trim();
  });
  parser.on("closetag", () => {
    open = null;
  });
  parser.write(xml).close();

  return (broken ? [] : quotes)
    .filter((quote) => Quote.safeParse(quote).success)
    .map((quote) => ({ day: quote.day, usdRate: new Big(quote.lei).div(quote.multiplier).toFixed() }))
    .sort((a, b) => a.day.localeCompare(b.day));
}
