import { runFlow } from "@worthit/flow";
import Big from "big.js";
import { invoice } from "../../src/invoice/index.ts";

export const IBAN = "RO49AAAA1B31007593840000";
export const OTHER_IBAN = "RO37ZZZZ0000000000000002";
export const NOW = new Date("2026-10-05T09:00:00Z");

export const supplier = { name: "Furnizor Exemplu SRL", cui: "18547290", ibans: [IBAN] };
export const settings = { suppliers: [supplier], buyer: { cui: "RO12345674" } };

const UBL = "urn:oasis:names:specification:ubl:schema:xsd:";
const basic = (name, value, attributes = "") =>
  value == null ? "" : `<b:${name}${attributes}>${value}</b:${name}>`;
export const group = (name, ...parts) => `<a:${name}>${parts.join("")}</a:${name}>\n`;
const party = (role, name, cui) =>
  group(
    role,
    group(
      "Party",
      group("PartyTaxScheme", basic("CompanyID", cui)),
      group("PartyLegalEntity", basic("RegistrationName", name)),
    ),
  );

/** A one-line invoice whose sums are right, but for those in `totals`. */
export function ubl(given = {}) {
  const {
    root = "Invoice",
    number = "FCT 0042",
    type = root === "Invoice" ? "380" : "381",
    currency = "RON",
  } = given;
  const {
    issued = "2026-10-01",
    due = "2026-10-31",
    quantity = "1000",
    unit = "KWH",
    price = "0.65",
    percent = "21",
  } = given;
  const {
    name = supplier.name,
    cui = "RO18547290",
    buyer = "12345674",
    ibans = [IBAN],
    item = "Energie electrică",
  } = given;
  const net = Big(
    given.amount ??
      Big(quantity)
        .times(price)
        .div(given.base ?? 1),
  ).round(2);
  const vat = Big(given.vat ?? net.times(percent).div(100)).round(2);
  const money = (element, value) => basic(element, value, ` currencyID="${currency}"`);
  const category = (element) => group(element, basic("ID", given.category ?? "S"), basic("Percent", percent));
  const totals = {
    LineExtension: net,
    TaxExclusive: net,
    TaxInclusive: net.plus(vat),
    Payable: net.plus(vat),
    ...given.totals,
  };
  return [
    `<?xml version="1.0" encoding="${given.encoding ?? "UTF-8"}"?>\n`,
    `<${root} xmlns="${UBL}${root}-2" xmlns:a="${UBL}CommonAggregateComponents-2" xmlns:b="${UBL}CommonBasicComponents-2">\n`,
    basic("ID", number) + basic("IssueDate", issued) + basic("DueDate", due) + basic(`${root}TypeCode`, type),
    basic("Note", given.note) + basic("DocumentCurrencyCode", currency),
    given.month
      ? group("InvoicePeriod", basic("StartDate", `${given.month}-01`), basic("EndDate", `${given.month}-28`))
      : "",
    given.corrects
      ? group("BillingReference", group("InvoiceDocumentReference", basic("ID", given.corrects)))
      : "",
    party("AccountingSupplierParty", name, cui) + party("AccountingCustomerParty", "Comunitatea", buyer),
    given.payee ? group("PayeeParty", group("PartyName", basic("Name", given.payee))) : "",
    ...ibans.map((iban) => group("PaymentMeans", group("PayeeFinancialAccount", basic("ID", iban)))),
    given.extra ?? "",
    group(
      "TaxTotal",
      money("TaxAmount", given.vatTotal ?? vat),
      group(
        "TaxSubtotal",
        money("TaxableAmount", given.vatBase ?? net),
        money("TaxAmount", vat),
        category("TaxCategory"),
      ),
    ),
    group(
      "LegalMonetaryTotal",
      ...Object.entries(totals).map(([total, value]) => money(`${total}Amount`, value)),
    ),
    group(
      `${root}Line`,
      basic(root === "Invoice" ? "InvoicedQuantity" : "CreditedQuantity", quantity, ` unitCode="${unit}"`),
      money("LineExtensionAmount", net),
      given.lineExtra ?? "",
      group("Item", basic("Name", item), category("ClassifiedTaxCategory")),
      group("Price", money("PriceAmount", price), basic("BaseQuantity", given.base), given.priceExtra ?? ""),
    ),
    `</${root}>\n`,
  ].join("");
}

export const analysis = {
  summary: "The price rose.",
  checks: ["Ask."],
  recommendation: "ask_supplier",
  letter: "Bună ziua",
};

export async function runData(data, { id = "first", ...given } = {}) {
  const run = await runFlow(invoice, {
    event: { id, data, receivedAt: NOW },
    triage: { triage: { category: "energy" } },
    claude: { analysis },
    settings,
    ...given,
  });
  const step = (name) => run.steps.find((taken) => taken.name === name);
  return {
    ...run,
    step,
    codes: run.findings.map(({ code }) => code),
    item: run.asked[0],
    proposal: run.asked[0].proposal,
  };
}

export const run = (document = {}, given = {}) => runData({ xml: ubl(document) }, given);
