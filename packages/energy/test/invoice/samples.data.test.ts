import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { invoice } from "../../src/invoice/index.ts";
import { runData } from "./support.ts";

const folder = process.env.WORTHIT_TEST_DATA;
const load = (name) => readFileSync(join(folder, "invoices", name));
const samples = folder ? Object.entries(JSON.parse(String(load("expected.json")))) : [];

describe.skipIf(!folder)("published invoices", () => {
  test("are all there", () => {
    expect(samples).toHaveLength(23);
  });

  test.each(samples)("%s", async (name, expected) => {
    const file = { name, bytes: load(name) };
    expect(invoice.reader.recognises(file)).toBe(true);
    const [reading] = invoice.reader.read([file], { options: {}, settings: {}, timeZone: "UTC" });
    expect(reading.reason).toBeUndefined();

    const { result, findings, codes, proposal } = await runData(reading.data, { settings: {} });
    const { id: number, supplier, currency, payable, line_count: lines } = expected;
    const creditNote = expected.root === "CreditNote";
    expect(result.invoice).toEqual({ number, supplier, currency, payable, lines });
    expect(invoice.data.parse(reading.data)).toMatchObject({ creditNote, typeCode: expected.type_code });
    // The Ministry's sample prints its prices rounded, which accounts for each of its lines that seem off.
    const off = name === "ro-mf-invoice.xml" ? 0 : expected.lines_off_qty_x_price;
    expect(findings.find(({ code }) => code === "line_mismatch")?.lines ?? []).toHaveLength(off);
    expect(codes).not.toContain("totals_mismatch");
    expect(proposal.amount).toBe(creditNote ? `-${payable}` : payable);
  });
});
