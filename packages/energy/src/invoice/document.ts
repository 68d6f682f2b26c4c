import Big from "big.js";
import type { Adjustment, Invoice, Line } from "./fields.ts";
import { sum } from "./money.ts";

/** The document types that CIUS-RO allows. */
export const TYPE = {
  invoice: "380",
  creditNote: "381",
  corrected: "384",
  selfBilled: "389",
  information: "751",
} as const;

export const isCreditNote = ({ creditNote, typeCode }: Invoice): boolean =>
  creditNote || typeCode === TYPE.creditNote;

/** Positive when the buyer owes it. Whatever sign a credit note prints, it never asks for money. */
export function signed(invoice: Invoice, amount: string = invoice.payable): Big {
  return isCreditNote(invoice) ? Big(amount).abs().neg() : Big(amount);
}

/** The document's worth before any prepayment, which is what a credit can take back. */
export const signedGross = (invoice: Invoice): Big => signed(invoice, invoice.totals.withVat);

export const signedAdjustment = ({ kind, amount }: Adjustment): Big =>
  Big(amount).times(kind === "charge" ? 1 : -1);

export const netOf = (adjustments: Adjustment[]): Big => sum(adjustments.map(signedAdjustment));

/** Quantity × price, if the line gives both. */
export function pricedAt({ quantity, price, baseQuantity }: Omit<Line, "amount">): Big | undefined {
  return quantity === undefined || price === undefined
    ? undefined
    : Big(quantity).times(price).div(baseQuantity);
}
