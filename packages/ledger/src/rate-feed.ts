/** What one dollar cost on a day, in the configured currency. */
export interface Rate {
  day: string;
  usdRate: string;
}

export type RateReading = { ok: true; rate: Rate } | { ok: false; error: string };

/** A source that publishes the dollar's exchange rate once a day, such as a central bank. */
export interface RateFeed {
  url: string;
  /** The zone in which the feed dates its rates. */
  timeZone: string;
  /** The hour, in that zone, by which the day's rate has been published. */
  fetchHour: number;
  /** Operators are alerted when the latest rate is older than this. */
  staleAfterDays: number;
  /** Finds the latest rate on or before today in the feed's text, and refuses one that is not plausible. */
  rateFrom(text: string, today: string, lastGood: Rate | undefined): RateReading;
}
