import {
  all,
  type Draft,
  type Element,
  isIn,
  kindOfAdjustment,
  one,
  taxCodeAmong,
  text,
  texts,
  UnreadableInvoice,
} from "./xml.ts";

export const UBL_ATTACHMENTS = "AdditionalDocumentReference/Attachment/EmbeddedDocumentBinaryObject";

export function ublFieldsOf(root: Element): Draft {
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
    paymentMeans: texts(root, "PaymentMeans/PaymentMeansCode"),
    hasMandate: all(root, "PaymentMeans/PaymentMandate").length > 0,
    // Only XRechnung's extension gives this element that meaning.
    forThirdParties: /extension:xrechnung/.test(text(root, "CustomizationID") ?? "")
      ? texts(root, "PrepaidPayment/PaidAmount")
      : [],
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
    cui: taxCodeAmong(codes),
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
    baseUnit: one(line, "Price/BaseQuantity")?.attributes.unitCode,
    adjustments: all(line, "AllowanceCharge").map(adjustmentOf),
    amount: text(line, "LineExtensionAmount"),
    ...vatOf(line, "Item/ClassifiedTaxCategory"),
  };
}

function adjustmentOf(element: Element): Draft {
  const kind = kindOfAdjustment(text(element, "ChargeIndicator"));
  return { kind, amount: text(element, "Amount"), ...vatOf(element, "TaxCategory") };
}

function vatOf(element: Element, category: string): Draft {
  return { vatCategory: text(element, `${category}/ID`), vatPercent: text(element, `${category}/Percent`) };
}
