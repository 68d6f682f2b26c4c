import { expect, test } from "vitest";
import { exhibits as meterExhibits } from "../src/discrepancy/exhibits.ts";
import { checkContractPrices } from "../src/invoice/checks/contract-prices.ts";
import { checkLines } from "../src/invoice/checks/index.ts";
import { demoInvoices } from "../src/invoice/demo.ts";
import { exhibits as invoiceExhibits } from "../src/invoice/exhibits.ts";
import { Invoice } from "../src/invoice/fields.ts";
import { worded } from "../src/invoice/findings.ts";

const notes = (findings) => ({ findings, result: {}, timeZone: "UTC" });

test("meters with different intervals are drawn on one scale, and a missing value is a gap", () => {
  const start = "2026-09-01T00:00:00Z";
  const gap = { from: "2026-09-01T00:30:00Z", to: "2026-09-01T00:45:00Z" };
  const [curves] = meterExhibits(
    {
      meter: 1,
      pricePerKwh: 1,
      distributor: { start, minutes: 60, importKwh: [2] },
      gateway: { start, minutes: 15, importKwh: [0.5, 0.25, null, 0] },
    },
    notes([{ code: "gateway_gap", message: "", ...gap }]),
  );
  expect(curves).toMatchObject({
    start,
    stepMs: 900_000,
    lines: [{ values: [2, 2, 2, 2] }, { values: [2, 1, null, 0] }],
    marks: [gap],
  });
});

test("an invoice's findings stand beside the lines that they are about", () => {
  const lines = [
    { name: "Sound", quantity: 1, price: 1, amount: 1 },
    { name: "Miscounted", quantity: 2, price: 1, amount: 3 },
    { name: "Dear", quantity: 1, price: 9, amount: 9 },
  ];
  const invoice = Invoice.parse({ ...demoInvoices(new Date())[0].data, lines });
  const prices = ["sound", "miscounted", "dear"].map((item) => ({ item, price: "5" }));
  const findings = worded([...checkLines(invoice), ...checkContractPrices(invoice, prices, "RON")], "en");
  const { rows } = invoiceExhibits(invoice, notes(findings)).find(({ kind }) => kind === "table");
  expect(rows.map((row) => row.notes)).toEqual([[], [findings[0].message], [findings[1].message], []]);
});
