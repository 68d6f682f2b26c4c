import { failure } from "@worthit/flow";
import { describe, expect, test } from "vitest";
import { pdf } from "../../../../test/support/files.ts";
import { invoice } from "../../src/invoice/index.ts";
import { fixture } from "../fixtures.ts";
import { analysis, IBAN, NOW, OTHER_IBAN, run, runData, supplier } from "./support.ts";

const { settings } = JSON.parse(String(fixture("invoices/worthit.config.json")));

const eventOf = (id, data, attach = []) => ({
  id,
  data,
  receivedAt: NOW,
  files: attach.map((file) => ({ ...file, mediaType: "application/pdf" })),
});

function send(name, given = {}) {
  const [{ id, data, attach }] = invoice.reader.read([{ name, bytes: fixture(`invoices/${name}`) }]);
  return runData(data, { event: eventOf(id, data, attach), settings, ...given });
}

test.each([
  ["control/invoice.xml", "payment", "3303.30", []],
  ["control-per-1000/invoice.xml", "payment", "4182.55", []],
  ["base-quantity-repeated/invoice.xml", "payment", "4316.31", []],
  ["base-quantity-other-unit/invoice.xml", "payment", "4900.50", []],
  ["base-quantity-rounded-price/invoice.xml", "payment", "38174.46", []],
  ["direct-debit-49/invoice.xml", "nothing_to_pay", "0.00", []],
  ["direct-debit-59/invoice.xml", "nothing_to_pay", "0.00", []],
  ["card-48/invoice.xml", "nothing_to_pay", "0.00", []],
  ["line-without-contract-price/invoice.xml", "payment", "5336.10", ["no_contract_price"]],
  ["third-party-payment/invoice.xml", "payment", "133.90", []],
  ["cii-invoice/invoice.xml", "payment", "2633.57", []],
  ["cii-credit-note/credit-note.xml", "credit", "-330.33", []],
  ["factur-x/invoice.pdf", "payment", "1839.20", []],
])("%s is a %s of %s", async (name, kind, amount, codes) => {
  const ran = await send(name);
  expect(ran).toMatchObject({ codes, proposal: { kind, amount } });
  expect(ran.proposal.iban !== null).toBe(kind === "payment");
});

test("a line that really is too high is still found", async () => {
  expect((await send("control-wrong-line/invoice.xml")).codes).toContain("line_mismatch");
});

test("a quantity ten times the supplier's usual one is a finding", async () => {
  const records = new Map();
  const found = [];
  for (const name of ["earlier-1", "earlier-2", "earlier-3", "invoice"])
    found.push((await send(`tenfold-quantity/${name}.xml`, { records })).codes);
  expect(found).toEqual([[], [], [], ["unusual_quantity"]]);
});

describe("a plain PDF", () => {
  const copied = {
    kind: "invoice",
    number: "P-1",
    issueDate: "2026-10-01",
    dueDate: null,
    currency: "RON",
    supplier: { name: supplier.name, cui: supplier.cui },
    buyer: { name: "Comunitatea", cui: "12345674" },
    ibans: [IBAN],
    paidBy: "transfer",
    notes: [],
    lines: [
      { name: "Energie", quantity: "100", unit: "KWH", price: "1", vatPercent: "21", amount: "100.00" },
    ],
    totals: { withoutVat: "100.00", vat: "21.00", withVat: "121.00", prepaid: null },
    payable: "121.00",
  };
  const scan = (copy) =>
    runData(
      {},
      {
        event: eventOf("scan", { fromFile: true }, [{ name: "a.pdf", bytes: pdf(1, "Total") }]),
        claude: { copy, analysis },
      },
    );

  test("is marked as model-read, and never joins the clean group", async () => {
    const { codes, item } = await scan(copied);
    expect(codes).toEqual(["model_read"]);
    expect(item).toMatchObject({
      alike: undefined,
      proposal: { kind: "payment", modelRead: true, iban: IBAN },
    });
  });

  test.each([
    [{ payable: "181.00" }, "totals_mismatch"],
    [{ ibans: [OTHER_IBAN] }, "iban_changed"],
  ])("is held when it has %j", async (change, code) => {
    expect((await scan({ ...copied, ...change })).proposal).toMatchObject({
      kind: "held_payment",
      holds: [code],
      iban: null,
    });
  });

  test.each([failure("provider_down"), { ...copied, kind: "other" }, { ...copied, payable: "1.234,5" }])(
    "that cannot be read goes to a person, with no proposal (%#)",
    async (copy) =>
      expect((await scan(copy)).item).toSatisfy(
        ({ title, proposal }) => /could not be read/.test(title) && !proposal,
      ),
  );
});

test("a Romanian office reads its own language, decimals and dates", async () => {
  const { item } = await run({ totals: { Payable: "886.50" } }, { language: "ro" });
  expect(item.title).toMatch(/^Plată reținută de 886,50 RON \(totaluri greșite\)/);
  expect(item.brief).toMatch(/este 886,50, dar din calcul iese 786,50.*Scadentă la 31\.10\.2026\./s);
});
