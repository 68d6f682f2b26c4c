import { mask } from "../message/mask.ts";
import type { Invoice } from "./fields.ts";
import { accountOf } from "./parties.ts";

const MAX_TEXT_CHARS = 1_000;
const MAX_LIST_CHARS = 8_000;
/** A shorter account number turns up inside amounts by chance. */
const DISTINCT_ACCOUNT = /^[A-Z\d]{7,40}$/;

/** The invoice's own words, as a provider may see them. */
export type Shown = { supplier: string; items: string[]; notes: string[] };

export type Masker = (text: string) => string;

/** Masks personal codes, the subject's id, and the invoice's own accounts however they are spaced. */
export function maskerFor({ ibans }: Invoice, subject: string | null): Masker {
  const accounts = ibans.map(accountOf).filter((account) => DISTINCT_ACCOUNT.test(account));
  const patterns = accounts.map((account) => new RegExp([...account].join("[\\s./-]{0,2}"), "gi"));
  return (text) =>
    mask(
      patterns.reduce((rest, pattern) => rest.replace(pattern, "[IBAN]"), text),
      subject,
    );
}

/** `whole` is false when some of the text did not fit. */
export function shownOf(invoice: Invoice, masked: Masker): { shown: Shown; whole: boolean } {
  let whole = true;

  function fit(texts: string[]): string[] {
    const kept: string[] = [];
    let room = MAX_LIST_CHARS;
    for (const text of new Set(texts.filter(Boolean))) {
      // Masked before it is cut, since half an IBAN would no longer be recognised.
      const full = room > 0 ? masked(text) : text;
      if (room <= 0 || full.length > MAX_TEXT_CHARS) whole = false;
      if (room <= 0) break;
      kept.push(full.slice(0, MAX_TEXT_CHARS).toWellFormed());
      room -= Math.min(full.length, MAX_TEXT_CHARS) + 4;
    }
    return kept;
  }

  const items = fit(
    invoice.lines.map(({ name, description }) => [name, description].filter(Boolean).join(": ")),
  );
  const notes = fit(invoice.notes);
  return { shown: { supplier: masked(invoice.supplier.name), items, notes }, whole };
}
