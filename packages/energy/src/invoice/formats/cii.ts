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

const TRADE = "SupplyChainTradeTransaction";
export const CII_ATTACHMENTS = `${TRADE}/ApplicableHeaderTradeAgreement/AdditionalReferencedDocument/AttachmentBinaryObject`;

/** The fields of a CrossIndustryInvoice, as XRechnung and Factur-X write it. */
export function ciiFieldsOf(root: Element): Draft {
  const document = one(root, "ExchangedDocument");
  const agreement = one(root, `${TRADE}/ApplicableHeaderTradeAgreement`);
  const settlement = one(root, `${TRADE}/ApplicableHeaderTradeSettlement`);
  const totals = one(settlement, "SpecifiedTradeSettlementHeaderMonetarySummation");
  const currency = text(settlement, "InvoiceCurrencyCode");
  const [start, end] = ["Start", "End"].map((which) =>
    dayOf(settlement, `BillingSpecifiedPeriod/${which}DateTime`),
  );
  const means = "SpecifiedTradeSettlementPaymentMeans";
  const terms = "SpecifiedTradePaymentTerms";
  const amount = (name: string): string | undefined => text(totals, `${name}Amount`);
  if (!isIn(currency, one(totals, "DuePayableAmount")))
    throw new UnreadableInvoice("DuePayableAmount is in another currency than InvoiceCurrencyCode.");

  // An invoice in a foreign currency has a second VAT total, in the seller's.
  const vat = all(totals, "TaxTotalAmount")
    .find((total) => isIn(currency, total))
    ?.text.trim();
  const lines = all(root, `${TRADE}/IncludedSupplyChainTradeLineItem`).filter(isCharged).map(lineOf);
  const adjustments = all(settlement, "SpecifiedTradeAllowanceCharge").map(adjustmentOf);
  // Freight is a charge of its own kind in Factur-X's extended profile.
  const freight = all(settlement, "SpecifiedLogisticsServiceCharge").map((charge) => ({
    kind: "charge",
    amount: text(charge, "AppliedAmount"),
    ...vatOf(all(charge, "AppliedTradeTax")[0]),
  }));
  // Factur-X's two smallest profiles have totals and no lines.
  const sum = amount("LineTotal") ?? amount("TaxBasisTotal");
  return {
    number: text(document, "ID"),
    typeCode: text(document, "TypeCode"),
    issueDate: dayOf(document, "IssueDateTime"),
    dueDate: dayOf(settlement, `${terms}/DueDateDateTime`),
    period: start && end ? { start, end } : undefined,
    currency,
    supplier: partyOf(one(agreement, "SellerTradeParty")),
    buyer: partyOf(one(agreement, "BuyerTradeParty")),
    payee: partyOf(one(settlement, "PayeeTradeParty")),
    ibans: texts(
      settlement,
      ...["IBANID", "ProprietaryID"].map((id) => `${means}/PayeePartyCreditorFinancialAccount/${id}`),
    ),
    paymentMeans: texts(settlement, `${means}/TypeCode`),
    hasMandate: texts(settlement, `${terms}/DirectDebitMandateID`).length > 0,
    corrects: texts(settlement, "InvoiceReferencedDocument/IssuerAssignedID"),
    notes: [
      ...texts(document, "IncludedNote/Content"),
      ...texts(
        settlement,
        `${terms}/Description`,
        `${means}/Information`,
        "SpecifiedTradeAllowanceCharge/Reason",
      ),
    ],
    lines: lines.length > 0 || !sum ? lines : [{ amount: sum }],
    adjustments: [...adjustments, ...freight],
    vatBreakdown: all(settlement, "ApplicableTradeTax").map((tax) => ({
      base: text(tax, "BasisAmount"),
      amount: text(tax, "CalculatedAmount"),
      ...vatOf(tax),
    })),
    totals: {
      lines: sum,
      allowances: amount("AllowanceTotal") ?? "0",
      charges: amount("ChargeTotal") ?? "0",
      withoutVat: amount("TaxBasisTotal"),
      vat: vat ?? "0",
      withVat: amount("GrandTotal"),
      prepaid: amount("TotalPrepaid") ?? "0",
      rounding: amount("Rounding") ?? "0",
    },
    payable: amount("DuePayable"),
  };
}

/** The first day at a path. Format 102, the only one that the standard allows, is "20260930". */
const dayOf = (from: Element | undefined, path: string): string | undefined =>
  texts(from, `${path}/DateTimeString`)[0]?.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");

/** A line that only groups others, or only informs, is in no total. */
const isCharged = (line: Element): boolean =>
  !/^(GROUP|INFORMATION)$/.test(text(line, "AssociatedDocumentLineDocument/LineStatusReasonCode") ?? "");

function partyOf(party: Element | undefined): Draft | undefined {
  if (!party) return undefined;
  const registrations = all(party, "SpecifiedTaxRegistration/ID");
  const forVat = registrations.filter(({ attributes }) => attributes.schemeID === "VA");
  return {
    name: texts(party, "Name", "SpecifiedLegalOrganization/TradingBusinessName")[0],
    cui: taxCodeAmong([
      ...[...forVat, ...registrations].map(({ text }) => text.trim()),
      ...texts(party, "SpecifiedLegalOrganization/ID"),
    ]),
    country: text(party, "PostalTradeAddress/CountryID"),
  };
}

function lineOf(line: Element): Draft {
  const quantity = "SpecifiedLineTradeDelivery/BilledQuantity";
  const price = one(line, "SpecifiedLineTradeAgreement/NetPriceProductTradePrice");
  const settlement = one(line, "SpecifiedLineTradeSettlement");
  return {
    name: text(line, "SpecifiedTradeProduct/Name"),
    description:
      texts(
        line,
        "SpecifiedTradeProduct/Description",
        "AssociatedDocumentLineDocument/IncludedNote/Content",
      ).join(" ") || undefined,
    quantity: text(line, quantity),
    unit: one(line, quantity)?.attributes.unitCode,
    price: text(price, "ChargeAmount"),
    baseQuantity: text(price, "BasisQuantity"),
    baseUnit: one(price, "BasisQuantity")?.attributes.unitCode,
    adjustments: all(settlement, "SpecifiedTradeAllowanceCharge").map(adjustmentOf),
    amount: text(settlement, "SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount"),
    ...vatOf(all(settlement, "ApplicableTradeTax")[0]),
  };
}

const adjustmentOf = (element: Element): Draft => ({
  kind: kindOfAdjustment(texts(element, "ChargeIndicator/Indicator", "ChargeIndicator/IndicatorString")[0]),
  amount: text(element, "ActualAmount"),
  ...vatOf(one(element, "CategoryTradeTax")),
});

const vatOf = (tax: Element | undefined): Draft => ({
  vatCategory: text(tax, "CategoryCode"),
  vatPercent: text(tax, "RateApplicablePercent"),
});
