import { describe, expect, test } from "vitest";
import { group, IBAN, OTHER_IBAN, run, supplier } from "./support.ts";

const none = { settings: {} };
const listing = (changes) => ({ settings: { suppliers: [{ ...supplier, ...changes }] } });
const contract = (...prices) => listing({ prices });
const perKwh = contract({ unit: "kWh", price: 0.65 });
const adjustment = (charge, amount) =>
  group(
    "AllowanceCharge",
    `<b:ChargeIndicator>${charge}</b:ChargeIndicator><b:Amount>${amount}</b:Amount>`,
    group("TaxCategory", "<b:Percent>21</b:Percent>"),
  );

// For each code: the invoices that raise it and nothing else, and the near misses that raise nothing.
const CASES = {
  totals_mismatch: {
    raised: [[{ totals: { Payable: "786.51" } }], [{ vat: "137.50" }]],
    quiet: [
      [{ vat: "137.49" }],
      [{ totals: { Prepaid: "100", PayableRounding: "+0.50", Payable: "687" } }],
      [
        {
          extra: adjustment(false, 50),
          vatBase: 600,
          vat: 126,
          totals: { AllowanceTotal: 50, TaxExclusive: 600, TaxInclusive: 726, Payable: 726 },
        },
      ],
    ],
  },
  line_mismatch: {
    raised: [[{ amount: "650.03" }]],
    quiet: [
      [{ price: "65", base: "100" }],
      [{ amount: "660", lineExtra: adjustment(true, 10) }],
      [{ priceExtra: adjustment(false, "0.10") }],
      [{ quantity: "3", price: "0.335" }],
    ],
  },
  vat_rate: {
    raised: [[{ percent: "19", issued: "2025-08-01" }], [{ issued: "2025-07-31" }], [{ percent: "0" }]],
    quiet: [
      [{ percent: "19", issued: "2025-07-31" }],
      [{ percent: "11.00" }],
      [{ percent: "0", category: "AE" }],
      [{ percent: "19", root: "CreditNote" }],
      [{ percent: "19", cui: "DE123456789" }, none],
    ],
  },
  invalid_cui: {
    raised: [
      [{ cui: "RO18547291" }, none],
      [{ buyer: "12345675" }, none],
    ],
    quiet: [
      [{ cui: "ro 19" }, none],
      [{ buyer: "0000000000000" }, none],
      [{ cui: "J02/321/2010" }, none],
    ],
  },
  invalid_iban: {
    raised: [[{ ibans: ["RO48AAAA1B31007593840000"] }, none]],
    quiet: [
      [{ ibans: ["ro49 aaaa 1b31 0075 9384 0000"] }, none],
      [{ ibans: ["1234567"] }, none],
    ],
  },
  unknown_supplier: {
    raised: [[{ cui: "RO19" }], [{ cui: null, name: "Altul SRL" }]],
    quiet: [
      [{ name: "Alt Nume SRL" }],
      [{ cui: null, name: "FURNIZOR EXEMPLU S.R.L." }],
      [{ cui: "RO19" }, none],
    ],
  },
  iban_changed: {
    raised: [[{ ibans: [OTHER_IBAN] }], [{ ibans: [IBAN, OTHER_IBAN] }]],
    quiet: [[{ ibans: ["ro49 aaaa 1b31 0075 9384 0000"] }], [{ ibans: [] }], [{ ibans: [OTHER_IBAN] }, none]],
  },
  iban_unconfirmed: {
    raised: [[{}, listing({ ibans: [] })]],
    quiet: [[{ ibans: [] }, listing({ ibans: [] })]],
  },
  other_payee: {
    raised: [[{ payee: "Factor SA" }, none]],
    quiet: [[{ payee: supplier.name }, none], [{ payee: "Factor SA" }]],
  },
  wrong_buyer: {
    raised: [[{ buyer: "19" }], [{ buyer: null }]],
    quiet: [[{ buyer: "RO 12345674" }], [{ buyer: "19" }, none]],
  },
  price_above_contract: {
    raised: [
      [{ price: "0.6501" }, perKwh],
      [{ unit: "MWH", quantity: "1", price: "651" }, perKwh],
      [{ amount: "660", lineExtra: adjustment(true, 10) }, perKwh],
      [{}, contract({ unit: "KWH", price: 1 }, { item: "ENERGIE ELECTRICA", price: "0.60" })],
    ],
    quiet: [
      [{}, perKwh],
      [{ unit: "MWH", quantity: "1", price: "650" }, perKwh],
      [{ price: "65", base: "100" }, perKwh],

      [{ price: "0.70", root: "CreditNote" }, perKwh],
    ],
  },
  price_not_compared: {
    raised: [
      [{ currency: "EUR" }, perKwh],
      [{ unit: "H87" }, contract({ item: "energie", unit: "KWH", price: 1 })],
    ],
    quiet: [[{ currency: "EUR" }, contract({ unit: "KWH", price: 1, currency: "EUR" })]],
  },
  no_contract_price: {
    raised: [
      [{ unit: "H87" }, perKwh],
      [{}, contract({ item: "transport", price: "0.03" })],
    ],
    quiet: [
      [{}, perKwh],
      [{ unit: "H87", root: "CreditNote" }, perKwh],
    ],
  },
  maybe_collected: {
    raised: [[{ note: "Suma se va debita automat din cont." }], [{ note: "Paid by card, thank you" }]],
    quiet: [[{ note: "Plata prin ordin de plată." }]],
  },
  unusual_type: { raised: [[{ type: "325" }]], quiet: [[{ type: "389" }]] },
  negative_credit_note: {
    raised: [[{ root: "CreditNote", quantity: "-10" }]],
    quiet: [[{ quantity: "-10" }]],
  },
  unusual_text: {
    raised: [[{}, { triage: { triage: { category: "energy", unusual: 0.5 } } }]],
    quiet: [[{}, { triage: { triage: { category: "energy", unusual: 0.49 } } }]],
  },
};

describe.each(Object.entries(CASES))("%s", (code, { raised, quiet }) => {
  test.each(raised)("is raised by %j", async (...given) => {
    expect((await run(...given)).codes).toEqual([code]);
  });
  test.each(quiet)("is not raised by %j", async (...given) => {
    expect((await run(...given)).codes).toEqual([]);
  });
});

test.each([
  ["BR-CO-10", { totals: { LineExtension: "600" } }],
  ["BR-CO-11", { totals: { AllowanceTotal: "1" } }],
  ["BR-CO-12", { extra: adjustment(true, 5) }],
  ["BR-CO-13", { totals: { TaxExclusive: "650.01" } }],
  ["BR-CO-14", { vatTotal: "136.51" }],
  ["BR-CO-15", { totals: { TaxInclusive: "786.49" } }],
  ["BR-CO-16", { totals: { Prepaid: "1" } }],
  ["BR-CO-17", { vat: "140" }],
  ["BR-S-08", { vatBase: "651" }],
])("a broken %s is named", async (rule, document) => {
  expect((await run(document)).findings[0].rules).toContain(rule);
});
