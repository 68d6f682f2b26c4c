import type { z } from "zod";
import { Invoice } from "../fields.ts";
import { all, type Element, one, text, texts, UBL, UnreadableInvoice } from "./xml.ts";

type Draft = Record<string, unknown>;

const ATTACHMENTS = "AdditionalDocumentReference/Attachment/EmbeddedDocumentBinaryObject";
const TRADE_REGISTER_NUMBER = /^([JFC] ?\d|ROONRC)/i;
const MAX_QUOTED = 5;

/** Where the fields that are most often missing stand in UBL, for an error's sake. */
const ELEMENTS: Record<string, string> = {
  number: "ID",
  issueDate: "IssueDate",
  dueDate: "DueDate",
  currency: "DocumentCurrencyCode",
  payable: "PayableAmount",
  supplier: "AccountingSupplierParty",
  totals: "LegalMonetaryTotal",
};

export const attachmentsOf = (root: Element): Element[] => all(root, ATTACHMENTS);

/** Reads a UBL 2.1 Invoice or CreditNote. Wrong sums and codes are read as they stand, for the checks to find. */
export function readUbl(root: Element): Invoice {
  if (!["Invoice", "CreditNote"].includes(root.name) || root.uri !== `${UBL}${root.name}-2`)
    throw new UnreadableInvoice(whyNotUbl(root));

  const { data, error } = Invoice.safeParse(documentOf(root));
  if (error) throw new UnreadableInvoice(`The invoice cannot be read: ${describe(error.issues)}.`);
  return data;
}

function whyNotUbl({ name, uri, children }: Element): string {
  const errors = children.flatMap(({ attributes }) => attributes.errorMessage ?? []);
  if (name === "header" && errors.length > 0) {
    const quoted = errors.slice(0, MAX_QUOTED).map((message) => JSON.stringify(message.slice(0, 500)));
    const more = errors.length > MAX_QUOTED ? ` and ${errors.length - MAX_QUOTED} more` : "";
    return `This is ANAF's error report, not an invoice. ANAF rejected the upload with: ${quoted.join(", ")}${more}.`;
  }
  if (name === "Signature")
    return "This is ANAF's signature, not an invoice. Send the other XML from its ZIP.";
  const where = uri ? `the namespace ${uri.slice(0, 200)}` : "no namespace";
  return `The XML is not a UBL Invoice or CreditNote: its root is ${name.slice(0, 100)}, in ${where}.`;
}

function describe(issues: z.core.$ZodIssue[]): string {
  const place = (key: PropertyKey): string =>
    typeof key === "number" ? `#${key + 1}` : (ELEMENTS[String(key)] ?? String(key));
  return issues
    .slice(0, MAX_QUOTED)
    .map(({ path, message }) => `${path.map(place).join(" ")} ${message}`)
    .join("; ");
}

function documentOf(root: Element): Draft {
  const creditNote = root.name === "CreditNote";
  const currency = text(root, "DocumentCurrencyCode");
  const totals = one(root, "LegalMonetaryTotal");
  const tax = taxTotalOf(root, currency);
  const [start] = texts(root, "InvoicePeriod/StartDate");
  const [end] = texts(root, "InvoicePeriod/EndDate");
  return {
    number: text(root, "ID"),
    typeCode: text(root, `${root.name}TypeCode`) ?? (creditNote ? "381" : "380"),
    creditNote,
    issueDate: text(root, "IssueDate"),
    dueDate: texts(root, "DueDate", "PaymentMeans/PaymentDueDate")[0],
    period: start && end ? { start, end } : undefined,
    currency,
    supplier: partyOf(one(root, "AccountingSupplierParty/Party")),
    buyer: partyOf(one(root, "AccountingCustomerParty/Party")),
    payee: partyOf(one(root, "PayeeParty")),
    ibans: texts(root, "PaymentMeans/PayeeFinancialAccount/ID"),
    corrects: texts(root, "BillingReference/InvoiceDocumentReference/ID"),
    notes: texts(
      root,
      "Note",
      "PaymentTerms/Note",
      "PaymentMeans/InstructionNote",
      "AllowanceCharge/AllowanceChargeReason",
    ),
    attachments: attachmentsOf(root).map(({ attributes }) => attributes.filename ?? "unnamed"),
    lines: all(root, `${root.name}Line`).map((line) => lineOf(line, creditNote)),
    adjustments: all(root, "AllowanceCharge").map(adjustmentOf),
    vatBreakdown: all(tax, "TaxSubtotal").map((subtotal) => ({
      base: text(subtotal, "TaxableAmount"),
      amount: text(subtotal, "TaxAmount"),
      ...vatOf(subtotal, "TaxCategory"),
    })),
    totals: { ...totalsOf(totals), vat: text(tax, "TaxAmount") ?? "0" },
    payable: payableOf(totals, currency),
  };
}

/** An invoice in a foreign currency has a second total, in lei. */
function taxTotalOf(root: Element, currency: string | undefined): Element | undefined {
  const own = all(root, "TaxTotal").filter((total) => isIn(currency, one(total, "TaxAmount")));
  return own.find((total) => all(total, "TaxSubtotal").length > 0) ?? own[0];
}

function isIn(currency: string | undefined, amount: Element | undefined): boolean {
  const stated = amount?.attributes.currencyID;
  return !stated || !currency || stated.trim().toUpperCase() === currency.toUpperCase();
}

function payableOf(totals: Element | undefined, currency: string | undefined): string | undefined {
  if (isIn(currency, one(totals, "PayableAmount"))) return text(totals, "PayableAmount");
  throw new UnreadableInvoice("PayableAmount is in another currency than DocumentCurrencyCode.");
}

function totalsOf(totals: Element | undefined): Draft {
  const amount = (name: string): string => text(totals, `${name}Amount`) ?? "0";
  return {
    lines: amount("LineExtension"),
    allowances: amount("AllowanceTotal"),
    charges: amount("ChargeTotal"),
    withoutVat: amount("TaxExclusive"),
    withVat: amount("TaxInclusive"),
    prepaid: amount("Prepaid"),
    rounding: amount("PayableRounding"),
  };
}

function partyOf(party: Element | undefined): Draft | undefined {
  if (!party) return undefined;
  const forVat = all(party, "PartyTaxScheme").filter((scheme) => text(scheme, "TaxScheme/ID") === "VAT");
  const codes = [
    ...texts(forVat[0], "CompanyID"),
    ...texts(party, "PartyTaxScheme/CompanyID", "PartyLegalEntity/CompanyID"),
  ];
  return {
    name: texts(party, "PartyLegalEntity/RegistrationName", "PartyName/Name")[0],
    cui: codes.find((code) => /\d/.test(code) && !TRADE_REGISTER_NUMBER.test(code)),
    country: text(party, "PostalAddress/Country/IdentificationCode"),
  };
}

function lineOf(line: Element, creditNote: boolean): Draft {
  const quantity = creditNote ? "CreditedQuantity" : "InvoicedQuantity";
  return {
    name: text(line, "Item/Name"),
    description: texts(line, "Item/Description", "Note").join(" ") || undefined,
    quantity: text(line, quantity),
    unit: one(line, quantity)?.attributes.unitCode,
    // An allowance inside Price has already been taken off this amount.
    price: text(line, "Price/PriceAmount"),
    baseQuantity: text(line, "Price/BaseQuantity"),
    adjustments: all(line, "AllowanceCharge").map(adjustmentOf),
    amount: text(line, "LineExtensionAmount"),
    ...vatOf(line, "Item/ClassifiedTaxCategory"),
  };
}

function adjustmentOf(element: Element): Draft {
  const indicator = text(element, "ChargeIndicator") ?? "";
  if (!/^(true|false|0|1)$/i.test(indicator))
    throw new UnreadableInvoice("ChargeIndicator must be true or false.");
  const kind = /true|1/i.test(indicator) ? "charge" : "allowance";
  return { kind, amount: text(element, "Amount"), ...vatOf(element, "TaxCategory") };
}

function vatOf(element: Element, category: string): Draft {
  return { vatCategory: text(element, `${category}/ID`), vatPercent: text(element, `${category}/Percent`) };
}
