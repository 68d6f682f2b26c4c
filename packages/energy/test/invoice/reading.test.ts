import { expect, test } from "vitest";
import { invoice } from "../../src/invoice/index.ts";
import { group, IBAN, OTHER_IBAN, runData, ubl } from "./support.ts";

const file = (name, content) => ({ name, bytes: Buffer.from(content) });
const read = (...files) => [...invoice.reader.read(files, { options: {}, settings: {}, timeZone: "UTC" })];
const parsed = (xml) => invoice.data.parse({ xml });

const REPORT = `<header xmlns="mfp:anaf:dgti:efactura:mesajEroriFactuta:v1"><Error errorMessage="CUI cumparator incorect"/></header>`;

test("elements are found by namespace, whatever their prefix", () => {
  const renamed = ubl().replace(/(<\/?|xmlns:)b\b/g, "$1ns4");
  const decoy = ubl({ extra: '<b:ID xmlns:b="urn:other">9</b:ID><!-- <b:ID>8</b:ID> -->' });
  for (const xml of [renamed, decoy, `\uFEFF\n${ubl()}`, ubl({ number: "<![CDATA[FCT]]> &#48;042" })])
    expect(parsed(xml)).toEqual(parsed(ubl()));
});

test("the VAT total in the invoice's own currency is the one that counts", () => {
  const extra = group("TaxTotal", '<b:TaxAmount currencyID="RON">680</b:TaxAmount>');
  expect(parsed(ubl({ currency: "EUR", extra })).totals.vat).toBe("136.5");
});

test.each([
  [ubl().replace("?>", '?><!DOCTYPE x [<!ENTITY a "b">]>'), /DOCTYPE/],
  [REPORT, /ANAF's error report.*"CUI cumparator incorect"/],
  [ubl().slice(0, -30), /broken at line \d+, column \d+/],
  [ubl().replace("Invoice-2", "Order-2"), /not a UBL Invoice/],
  [ubl({ number: null }), /ID is missing/],
  [ubl({ issued: "01.10.2026" }), /IssueDate must be a date/],
  [ubl({ due: "2026-02-30" }), /DueDate must be a date/],
  [ubl({ totals: { Payable: "786,50" } }), /PayableAmount must be a decimal/],
  [ubl({ totals: { Payable: "1.234" } }), /two decimals/],
  [ubl({ base: "0", amount: "1" }), /lines #1 baseQuantity must be above zero/],
  [ubl({ extra: group("LegalMonetaryTotal") }), /more than one LegalMonetaryTotal/],
  [ubl().replace('PayableAmount currencyID="RON"', 'PayableAmount currencyID="EUR"'), /another currency/],
  [ubl({ extra: "<x>".repeat(1e5) }), /too deep/],
])("an unreadable XML is refused as an event and as a file (%#)", (xml, reason) => {
  expect(invoice.data.safeParse({ xml }).error.issues).toMatchObject([
    { path: ["xml"], message: expect.stringMatching(reason) },
  ]);
  expect(invoice.reader.recognises(file("bad.xml", xml))).toBe(true);
  expect(read(file("bad.xml", xml), file("good.xml", ubl()))).toMatchObject([
    { kind: "refused", reason: expect.stringMatching(reason) },
    { kind: "event" },
  ]);
});

test("an invoice's fields are checked like its XML, and count as the same invoice", async () => {
  const records = new Map();
  await runData({ xml: ubl() }, { records });
  const fields = {
    number: "FCT42",
    issueDate: "2026-10-01",
    currency: "ron",
    supplier: { name: "Furnizor", cui: 18547290 },
    buyer: { cui: "12345674" },
    iban: IBAN,
    lines: [{ name: "Energie", amount: 650, vatPercent: 21 }],
    payable: 786.5,
  };
  expect((await runData(fields, { id: "second", records })).findings).toMatchObject([{ copy: "repeat" }]);
  expect((await runData({ ...fields, payable: 790 })).codes).toEqual(["totals_mismatch"]);
  expect(invoice.data.parse(parsed(ubl()))).toEqual(parsed(ubl()));
});

const party = { name: "Furnizor", cui: 18547290 };
const plain = (changes) => ({
  number: "F1",
  issueDate: "2026-10-01",
  currency: "RON",
  supplier: party,
  buyer: { cui: "12345674" },
  lines: [{ name: "Energie", amount: 650, vatPercent: 21 }],
  payable: 786.5,
  ...changes,
});

test.each([
  [{ type: "CreditNote" }, "credit", []],
  [{ type: 381 }, "credit", []],
  [{ kind: "credit_note", type: "invoice" }, "credit", []],
  [{ type: null, supplier: { ...party, country: null, iban: null } }, "payment", []],
  [{ type: "Factură" }, "payment", []],
  [{ supplier: { ...party, iban: OTHER_IBAN } }, "held_payment", ["iban_changed"]],
  [{ supplier: { ...party, ibans: [IBAN, OTHER_IBAN] }, iban: IBAN }, "held_payment", ["iban_changed"]],
  [{ supplier: "X SRL" }, "held_payment", ["unknown_supplier"]],
  [{ lines: [{ amount: 650, vatRate: 19 }], payable: 773.5 }, "payment", ["vat_rate"]],
  [{ lines: [{ quantity: 1000, price: "0.65", vatRate: 0.21 }] }, "payment", []],
  [{ issueDate: "2026-10-01T09:30:00.000+03:00" }, "payment", []],
])("the fields %j give a %s", async (changes, kind, codes) => {
  expect(await runData(plain(changes))).toMatchObject({ proposal: { kind }, codes });
});

test.each([
  [{ type: "proforma" }, "type", "credit_note"],
  [{ type: 381, kind: 384 }, "kind", "another field"],
  [{ lines: [{ quantity: 1 }] }, "lines.0.amount", "quantity and price"],
  [{ lines: [{ amount: 1, vatRate: 19, vatPercent: 21 }] }, "lines.0.vatRate", "differs"],
  [{ supplier: { cui: 1 } }, "supplier", "name"],
  [{ issueDate: "2026-10-01T25:00:00Z" }, "issueDate", "must be a date"],
])("the fields %j are rejected at %s", (changes, field, words) => {
  const { issues } = invoice.data.safeParse(plain(changes)).error;
  expect(issues.map(({ path }) => path.join("."))).toEqual([field]);
  expect(issues[0].message).toContain(words);
});

test("no provider sees the subject's id", async () => {
  const data = plain({ lines: [{ name: "Energie member-17", amount: 1 }] });
  const { step } = await runData(data, { event: { subject: "member-17", data } });
  for (const name of ["triage", "analysis"])
    expect(JSON.stringify(step(name).sent)).toContain("Energie [ID]");
});

test("ANAF's signature is skipped by name, unless it is all there is", () => {
  const signature = file("a.zip/semnatura_41.xml", ubl({ number: "9" }));
  expect(read(signature, file("a.zip/41.xml", ubl()))).toMatchObject([
    { kind: "event", files: ["a.zip/41.xml"] },
  ]);
  expect(read(signature)).toMatchObject([{ kind: "refused" }]);
  expect(invoice.reader.recognises(file("meter.csv", "Zi;Frecventa"))).toBe(false);
});

test("an event's id follows from the content", () => {
  const [a, b, c] = read(file("a", ubl()), file("b", `\uFEFF${ubl()}`), file("c", ubl({ number: "2" })));
  expect([a.id === b.id, a.id === c.id]).toEqual([true, false]);
});

test.each([
  ["windows-1252", "Sk\xe5ne", "latin1", "Skåne"],
  ["ISO-8859-2", "\xa9tef\xe3ne\xbati", "latin1", "Štefăneşti"],
  ["UTF-16", "Ștefănești", "utf16le", "Ștefănești"],
])("a file in %s is read as that", (encoding, name, saved, expected) => {
  const input = file("a.xml", Buffer.from(ubl({ encoding, name, item: "Energie" }), saved));
  expect(invoice.reader.recognises(input)).toBe(true);
  expect(parsed(read(input)[0].data.xml).supplier.name).toBe(expected);
});

test("an attachment gives way when the event would be too large", () => {
  const attached = (size) =>
    ubl({
      extra: group(
        "AdditionalDocumentReference",
        group(
          "Attachment",
          `<b:EmbeddedDocumentBinaryObject filename="a.pdf">${"QUJD\r\n".repeat(size)}</b:EmbeddedDocumentBinaryObject>`,
        ),
      ),
    });
  const [small, large, wordy] = read(
    file("s", attached(10)),
    file("l", attached(800_000)),
    file("w", ubl({ note: "a".repeat(2 ** 22) })),
  );
  expect(small.data.xml).toBe(attached(10));
  expect(large.data.xml).toMatch(/"a.pdf"><!-- Left out[^<]*--><\/b:Embedded/);
  expect(parsed(large.data.xml)).toEqual(parsed(small.data.xml));
  expect(wordy).toMatchObject({ kind: "refused", reason: expect.stringContaining("4 MiB") });
});

test("text becomes one line with nothing hidden, and keeps its emoji", () => {
  expect(parsed(ubl({ note: "a\u202e\u200bb\n\tc 👩‍🔧" })).notes).toEqual(["ab c 👩‍🔧"]);
});
