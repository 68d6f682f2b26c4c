import Big from "big.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { invoice } from "../../src/invoice/index.ts";
import { ubl } from "./support.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 18, numRuns: 150 });

const readFile = (bytes) => [...invoice.reader.read([{ name: "a.xml", bytes: Buffer.from(bytes) }], {})][0];
const decimal = (most, places) =>
  fc.integer({ min: 1, max: most }).map((n) => new Big(n).div(10 ** places).toFixed());
const words = fc.string({ unit: fc.constantFrom(..."aȘț7<>&\"'-😀") }).map((text) => `F${text}`);
const escaped = (text) => text.replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);

test("an invoice's names and figures come back exactly, in UTF-8 or UTF-16", () => {
  const fields = fc.record({
    root: fc.constantFrom("Invoice", "CreditNote"),
    currency: fc.constantFrom("RON", "EUR"),
    number: words,
    name: words,
    quantity: decimal(1e9, 3),
    price: decimal(1e7, 4),
  });
  check(fields, fc.constantFrom("utf8", "utf16le"), (given, encoding) => {
    const xml = ubl({ ...given, number: escaped(given.number), name: `<![CDATA[${given.name}]]>` });
    const read = invoice.data.parse(readFile(Buffer.from(`\uFEFF${xml}`, encoding)).data);
    const { number, currency, name, quantity, price } = given;
    const net = new Big(quantity).times(price).round(2);
    expect(read).toMatchObject({
      number,
      currency,
      supplier: { name },
      lines: [{ quantity, price, amount: net.toFixed() }],
    });
    expect(read.payable).toBe(net.plus(net.times("0.21").round(2)).toFixed());
  });
});

test("an invoice that is cut anywhere is refused", () => {
  const xml = ubl().trimEnd();
  check(fc.nat(xml.length - 1), (at) => {
    expect(readFile(xml.slice(0, at))).toMatchObject({
      kind: "refused",
      reason: expect.stringMatching(/XML is (broken|empty)/),
    });
  });
});

test("an invoice with any value replaced, left out or doubled is read with its payable intact, or refused in words", () => {
  const xml = ubl();
  const leaves = [...xml.matchAll(/(<b:(\w+)[^>]*>)[^<]*(<\/b:\w+>)/g)];
  const text = fc.constantFrom("", " ", "-", "1,5", "1e3", "1.234,56", "NaN", "0x10", "7 8", "7<b:X/>8");
  const edit = fc.oneof(
    text.map(
      (value) =>
        ([, open, , close]) =>
          open + value + close,
    ),
    fc.constant(() => ""),
    fc.constant(([whole, open, , close]) => `${open}1${close}${whole}`),
  );
  const property = fc.property(fc.constantFrom(...leaves), edit, (leaf, change) => {
    const changed = xml.slice(0, leaf.index) + change(leaf) + xml.slice(leaf.index + leaf[0].length);
    const { data, error } = invoice.data.safeParse({ xml: changed });
    if (error)
      expect(error.issues).toMatchObject([{ path: ["xml"], message: expect.stringMatching(/\w+ \w+/) }]);
    else expect(data.payable).toBe("786.5");
  });
  const payable = leaves.find(([, , name]) => name === "PayableAmount");
  fc.assert(property, {
    seed: 19,
    numRuns: 400,
    examples: [[payable, ([, open, , close]) => `${open}7<b:X/>8${close}`]],
  });
});
