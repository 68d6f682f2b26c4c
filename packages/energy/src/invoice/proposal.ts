import { confirmedAccount } from "./checks/accounts.ts";
import { signed, TYPE } from "./document.ts";
import type { Invoice } from "./fields.ts";
import { holdsOf, type InvoiceFinding, isRepeat } from "./findings.ts";
import { printed } from "./money.ts";
import type { Supplier } from "./settings.ts";

export type InvoiceProposal = {
  /** A held payment is owed on its face, but has `holds` that a person must clear. */
  kind: "payment" | "held_payment" | "credit" | "nothing_to_pay";
  /** Positive for money going out. */
  amount: string;
  currency: string;
  holds: string[];
  /** Only on an ordinary payment, and only ever an account from the config. */
  iban: string | null;
  number: string;
  supplier: string;
  cui: string | null;
  dueDate: string | null;
};

export function proposalOf(
  invoice: Invoice,
  supplier: Supplier | undefined,
  findings: InvoiceFinding[],
): InvoiceProposal {
  const kind = kindOf(invoice, findings);
  return {
    kind,
    amount: printed(kind === "nothing_to_pay" ? 0 : signed(invoice)),
    currency: invoice.currency,
    holds: holdsOf(findings),
    iban: (kind === "payment" && confirmedAccount(invoice, supplier)) || null,
    number: invoice.number,
    supplier: invoice.supplier.name,
    cui: invoice.supplier.cui ?? null,
    dueDate: invoice.dueDate ?? null,
  };
}

/** Whether money would go out, and so whether the due date matters. */
export const isOwed = (invoice: Invoice, findings: InvoiceFinding[]): boolean =>
  ["payment", "held_payment"].includes(kindOf(invoice, findings));

function kindOf(invoice: Invoice, findings: InvoiceFinding[]): InvoiceProposal["kind"] {
  const amount = signed(invoice);
  if (amount.eq(0) || invoice.typeCode === TYPE.information || isRepeat(findings)) return "nothing_to_pay";
  if (amount.lt(0)) return "credit";
  return holdsOf(findings).length > 0 ? "held_payment" : "payment";
}
