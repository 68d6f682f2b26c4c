import type { Sql, Terms } from "@worthit/ledger";
import { currentRate } from "@worthit/store";
import type { Config } from "../config.ts";

export const BANK_ZONE = "Europe/Bucharest";

/** The config's terms, with the bank's latest rate if the config asks for it and one is known. */
export async function termsOfToday(sql: Sql, { terms, rateFeedUrl }: Config): Promise<Terms> {
  const rate = rateFeedUrl ? await currentRate(sql, BANK_ZONE) : undefined;
  return rate ? { ...terms, usdRate: rate.usdRate } : terms;
}
