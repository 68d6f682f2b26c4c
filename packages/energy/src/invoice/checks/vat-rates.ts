import Big from "big.js";
import { signedGross, TYPE } from "../document.ts";
import type { Invoice } from "../fields.ts";
import { type InvoiceFinding, listed } from "../findings.ts";
import { isRomanian } from "../parties.ts";

/** Romania's standard and reduced rates, newest first. The last change was Law 141/2025. */
const VAT_RATES = [
  { from: "2025-08-01", percents: [21, 11] },
  { from: "2017-01-01", percents: [19, 9, 5] },
  { from: "2016-01-01", percents: [20, 9, 5] },
  { from: "2010-07-01", percents: [24, 9, 5] },
];

export function checkVatRates(invoice: Invoice): InvoiceFinding[] {
  const [current, previous] = VAT_RATES.filter(({ from }) => from <= invoice.issueDate);
  if (!current || !isRomanian(invoice.supplier)) return [];

  // A credit or a correction keeps the rate of the invoice that it changes.
  const looksBack = signedGross(invoice).lt(0) || invoice.typeCode === TYPE.corrected;
  const allowed = [...current.percents, ...(looksBack && previous ? previous.percents : [])];
  const odd = [...invoice.lines, ...invoice.adjustments, ...invoice.vatBreakdown].flatMap(
    ({ vatCategory, vatPercent = "0" }) => {
      const untaxed = Big(vatPercent).eq(0) && vatCategory !== "S";
      return untaxed || allowed.some((percent) => Big(vatPercent).eq(percent))
        ? []
        : `${Big(vatPercent).toFixed()}%`;
    },
  );
  if (odd.length === 0) return [];

  const rates = current.percents.map((percent) => `${percent}%`).join(", ");
  return [
    {
      code: "vat_rate",
      message: `VAT is charged at ${listed([...new Set(odd)])}. On ${invoice.issueDate} the rates were ${rates}.`,
    },
  ];
}
