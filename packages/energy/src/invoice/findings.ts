import type { Finding } from "@worthit/flow";

/** Each finding's code, and whether it keeps the invoice from being proposed as an ordinary payment. */
const HOLDS = {
  totals_mismatch: true,
  line_mismatch: false,
  vat_rate: false,
  invalid_cui: false,
  invalid_iban: true,
  unknown_supplier: true,
  iban_changed: true,
  iban_unconfirmed: true,
  other_payee: true,
  wrong_buyer: true,
  price_above_contract: false,
  price_not_compared: false,
  unusual_type: true,
  negative_credit_note: true,
  duplicate: true,
  possible_duplicate: true,
  rejected_before: true,
  corrected_invoice: true,
  superseded: true,
  credit_above_original: true,
  unusual_text: true,
} as const;

/** The message may go to a provider, so accounts and tax codes belong in the evidence beside it. */
export interface InvoiceFinding extends Finding {
  code: keyof typeof HOLDS;
  /** The money in question, in the invoice's currency. */
  atStake?: string;
}

export const holdsOf = (findings: InvoiceFinding[]): string[] => [
  ...new Set(findings.map(({ code }) => code).filter((code) => HOLDS[code])),
];

/** A second delivery of the very same invoice, about which there is nothing to explain or to pay. */
export const isRepeat = (findings: InvoiceFinding[]): boolean =>
  findings.some(({ code, copy }) => code === "duplicate" && copy === "repeat");

const MAX_LISTED = 5;

export function listed(items: string[]): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED), ...more].join("; ");
}
