import type { Finding, OfficeLanguage, Records } from "@worthit/flow";
import { DateTime } from "luxon";
import { z } from "zod";
import { digestOf, placesOf, wasRejected } from "../records.ts";
import { UNNAMED_METER } from "./data.ts";
import type { Reconciliation } from "./reconcile.ts";

const Entry = z.object({
  caseId: z.string(),
  period: z.object({ from: z.string(), to: z.string() }).nullable(),
});
type Entry = z.infer<typeof Entry>;

/** The most months that a correction is registered under, counted back from the period's end. */
const MAX_MONTHS = 36;

/** Registers a proposed correction, and returns the standing cases that propose one for the same energy. */
export async function register(
  records: Records,
  caseId: string,
  meter: string,
  found: Reconciliation,
): Promise<string[]> {
  const entry = { caseId, period: found.period };
  const others = await Promise.all(listsOf(meter, found).map((list) => join(records, list, entry)));
  const overlapping = others.flat().filter((other) => overlap(other, entry));
  const standing: string[] = [];
  for (const id of new Set(overlapping.map((other) => other.caseId)))
    if (!(await wasRejected(records, id))) standing.push(id);
  return standing;
}

export function proposedBefore(cases: string[], language: OfficeLanguage): Finding {
  const ids = cases.map((id) => JSON.stringify(id)).join(", ");
  const message = {
    en: `A correction for this meter and some or all of this time was proposed in ${ids}, and has not been rejected. Approving both claims the same energy twice.`,
    ro: `O corecție pentru acest contor și, măcar în parte, pentru această perioadă a fost propusă în ${ids} și nu a fost respinsă. Aprobarea amândurora cere de două ori aceeași energie.`,
  };
  return { code: "proposed_before", message: message[language], cases };
}

/**
 * The lists to register in: one for each month that the period touches. With no meter or no period, only equal
 * totals show a repeat.
 */
function listsOf(meter: string, { period, totals }: Reconciliation): string[] {
  const id = meter.toUpperCase();
  const kwh = Object.values(totals).map((total) => total && [total.distributorKwh, total.gatewayKwh]);
  const ofTotals = `totals/${digestOf(id, kwh)}`;
  if (!period || meter === UNNAMED_METER) return [ofTotals];

  const first = DateTime.fromISO(period.from, { zone: "utc" }).startOf("month");
  const last = DateTime.fromISO(period.to, { zone: "utc" }).minus(1).startOf("month");
  const months = Array.from({ length: MAX_MONTHS }, (_, back) => last.minus({ months: back }));
  const touched = months.filter((month) => month >= first);
  return [ofTotals, ...touched.map((month) => `meter/${digestOf(id, month.year, month.month)}`)];
}

/** Each place is one atomic claim, so of two cases that arrive together at least one sees the other. */
async function join(records: Records, list: string, entry: Entry): Promise<Entry[]> {
  const earlier: Entry[] = [];
  const { taken, free } = await placesOf(records, list);
  for (const key of [...taken, ...free]) {
    const holder = Entry.parse((await records.claim(key, entry)).value);
    if (holder.caseId === entry.caseId) break;
    earlier.push(holder);
  }
  return earlier;
}

const overlap = ({ period: a }: Entry, { period: b }: Entry): boolean =>
  !a || !b || (Date.parse(a.from) < Date.parse(b.to) && Date.parse(b.from) < Date.parse(a.to));
