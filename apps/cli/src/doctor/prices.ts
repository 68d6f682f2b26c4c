import type { Config } from "@worthit/engine/runtime";
import { priceOf } from "@worthit/ledger";
import { DateTime } from "luxon";
import { type Finding, ok, warning } from "./check.ts";

const STALE_AFTER_DAYS = 180;

/** A model with no price at all is the config's fault, and never gets this far. */
export function prices({ models, terms }: Config, now: Date): Finding {
  const used = [...new Set(Object.values(models))].flatMap((model: string | null) =>
    model ? { model, asOf: priceOf(terms.prices, model)?.asOf ?? null } : [],
  );
  const listed = (some: typeof used): string =>
    some.map(({ model, asOf }) => `${model} (${asOf ?? "no date"})`).join(", ");
  const limit = DateTime.fromJSDate(now).minus({ days: STALE_AFTER_DAYS });
  const doubtful = used.filter(({ asOf }) => !asOf || DateTime.fromISO(asOf) < limit);
  if (doubtful.length === 0) return ok(`Every model has a price: ${listed(used)}.`);
  return warning(
    `These prices have no date, or are over ${STALE_AFTER_DAYS} days old: ${listed(doubtful)}.`,
    'Compare them with the provider\'s list, and give them under "prices" in the config with today as "asOf".',
  );
}
