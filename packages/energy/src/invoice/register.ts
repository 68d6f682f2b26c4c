import type { Records } from "@worthit/flow";
import Big from "big.js";
import { z } from "zod";
import { digestOf, placesOf, wasRejected } from "../records.ts";
import { accountOf, type Invoice, identityOf, isCreditNote, printed, signed, signedGross } from "./fields.ts";

/** What is remembered of an invoice. It holds no bank account, so an invoice can never teach worthit where to pay. */
export const Entry = z.object({
  caseId: z.string(),
  number: z.string(),
  /** Equal for two deliveries of one invoice, however each was written. */
  content: z.string(),
  creditNote: z.boolean(),
  /** Signed, and before prepayments. */
  gross: z.string(),
  currency: z.string(),
});
export type Entry = z.infer<typeof Entry>;
export type Earlier = Entry & { rejected: boolean };

/** "FCT 0042" and "fct-42" are one number. */
export function numberOf(written: string): string {
  const parts = written.toUpperCase().match(/\p{L}+|\d+/gu) ?? [written];
  return parts.map((part) => part.replace(/^0+(?=\d)/, "")).join("");
}

export function entryOf(invoice: Invoice, caseId: string): Entry {
  const { issueDate, currency, ibans, buyer = {}, payee = {}, lines } = invoice;
  const amounts = lines.map(({ amount }) => printed(Big(amount).abs()));
  const parties = [identityOf(buyer), identityOf(payee), ibans.map(accountOf).sort()];
  return {
    caseId,
    number: numberOf(invoice.number),
    content: digestOf(issueDate, currency, printed(signed(invoice)), amounts, parties),
    creditNote: isCreditNote(invoice),
    gross: printed(signedGross(invoice)),
    currency,
  };
}

/**
 * Adds an entry to a list, and returns those before it. Each place in the list is one atomic claim, so of two
 * cases that arrive together exactly one sees the other, and a retry finds its own place again.
 * A repeat of a standing entry takes no place: it pays nothing, so it must not block a later copy.
 */
export async function join(records: Records, list: string, entry: Entry): Promise<Earlier[]> {
  const earlier: Earlier[] = [];
  const { taken, free } = await placesOf(records, list);
  for (const key of [...taken, ...free]) {
    const holder = Entry.parse((await records.claim(key, entry)).value);
    if (holder.caseId === entry.caseId) break;
    const rejected = await wasRejected(records, holder.caseId);
    earlier.push({ ...holder, rejected });
    if (!rejected && holder.number === entry.number && holder.content === entry.content) break;
  }
  return earlier;
}

/** The entries of a list whose proposals nobody has rejected. */
export async function standing(records: Records, list: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const key of (await placesOf(records, list)).taken) {
    const value = await records.get(key);
    if (value === undefined) continue;
    const entry = Entry.parse(value);
    if (!(await wasRejected(records, entry.caseId))) entries.push(entry);
  }
  return entries;
}
