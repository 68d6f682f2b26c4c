import { netOf, pricedAt } from "../document.ts";
import type { Invoice } from "../fields.ts";
import { type InvoiceFinding, listed } from "../findings.ts";
import { printed, sum } from "../money.ts";

/** A line's price part and its adjustments may each be rounded. */
const TOLERANCE = "0.02";

/** The official validators leave quantity × price unchecked, so a valid invoice can fail this. */
export function checkLines({ lines }: Invoice): InvoiceFinding[] {
  const wrong = lines.flatMap((line, index) => {
    const expected = pricedAt(line)?.plus(netOf(line.adjustments));
    if (!expected) return [];
    const off = expected.minus(line.amount).abs();
    const text = `line ${index + 1} is ${printed(line.amount)}, not ${printed(expected)}`;
    return off.gt(TOLERANCE) ? { line: index + 1, off, text } : [];
  });
  if (wrong.length === 0) return [];
  return [
    {
      code: "line_mismatch",
      message: `Quantity × price does not give the amount: ${listed(wrong.map(({ text }) => text))}.`,
      lines: wrong.map(({ line }) => line),
      atStake: printed(sum(wrong.map(({ off }) => off))),
    },
  ];
}
