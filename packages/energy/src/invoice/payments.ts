import type { CaseTable } from "@worthit/flow";
import type { InvoiceData } from "./data.ts";
import { printed } from "./fields.ts";
import { ROMANIAN_NAMES } from "./findings.ts";
import type { InvoiceProposal } from "./inbox.ts";

const NAMES: Record<string, string | undefined> = ROMANIAN_NAMES;

/** The payments that a person has approved, at the amounts that they approved. */
export const payments: CaseTable<InvoiceData> = {
  title: { en: "Payments", ro: "Plăți" },
  datedBy: "at",
  headings: {
    supplier: { label: { en: "Supplier", ro: "Furnizor" } },
    cui: { label: { en: "Tax code", ro: "CUI" } },
    number: { label: { en: "Invoice", ro: "Factură" } },
    dueDate: { label: { en: "Due", ro: "Scadență" }, kind: "date" },
    amount: { label: { en: "Amount", ro: "Sumă" }, kind: "number" },
    currency: { label: { en: "Currency", ro: "Monedă" } },
    iban: "IBAN",
    holds: { label: { en: "Approved despite", ro: "Aprobată în pofida" } },
    by: { label: { en: "Approved by", ro: "Aprobată de" } },
    at: { label: { en: "Approved", ro: "Data aprobării" }, kind: "date" },
  },
  row({ decisions }) {
    const approval = decisions.find(({ step, approved }) => step === "decision" && approved);
    // This flow's own step made the proposal.
    const proposal = approval?.proposal as InvoiceProposal | undefined;
    if (!approval || !proposal || !["payment", "held_payment"].includes(proposal.kind)) return undefined;
    const { supplier, cui, number, dueDate, amount, currency, iban, holds } = proposal;
    const despite = {
      en: holds.join(", ").replaceAll("_", " "),
      ro: holds.map((code) => NAMES[code]).join(", "),
    };
    return {
      supplier,
      cui,
      number,
      dueDate,
      amount: printed(amount),
      currency,
      iban,
      holds: despite,
      by: approval.by,
      at: approval.at,
    };
  },
};
