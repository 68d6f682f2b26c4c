import { MAX_KWH } from "../data.ts";
import type { FileOptions, Unit } from "./options.ts";
import { type Cell, refuseCell } from "./refusal.ts";

type Mark = NonNullable<FileOptions["decimal"]>;

const MISSING = /^(|-+|–|—|#?n\/?a|null|none|nan|unavailable|unknown)$/i;
const FORMS: Record<Mark, RegExp> = {
  point: /^[+-]?(?=\.?\d)(\d*|[1-9]\d{0,2}([,\s'’]\d{3})+)(\.\d*)?(e[+-]?\d{1,2})?$/i,
  comma: /^[+-]?(?=,?\d)(\d*|[1-9]\d{0,2}([.\s'’]\d{3})+)(,\d*)?(e[+-]?\d{1,2})?$/i,
};

export const isMissing = (text: string): boolean => MISSING.test(text);
export const looksLikeNumber = (text: string): boolean => FORMS.point.test(text) || FORMS.comma.test(text);

/**
 * A file has one decimal mark, and a value such as 0,091 shows which. If none does, 1.234 is a decimal only
 * where `thousandsUnlikely` and every value is written so.
 */
export function decimalMarkOf(cells: Cell[], thousandsUnlikely: boolean): Mark {
  const numbers = cells.filter(({ text }) => looksLikeNumber(text));
  const telling = numbers.find(({ text }) => FORMS.point.test(text) !== FORMS.comma.test(text));
  if (telling) return FORMS.point.test(telling.text) ? "point" : "comma";
  const marked = numbers.filter(({ text }) => /[.,]/.test(text));
  const [first] = marked;
  if (!first) return "point";
  const mark = first.text.includes(",") ? "," : ".";
  if (thousandsUnlikely && numbers.every(({ text }) => text.includes(mark)))
    return mark === "," ? "comma" : "point";
  throw refuseCell(
    first,
    "may have a decimal mark or a thousands mark. Give --decimal point or --decimal comma.",
  );
}

/** The cell's energy in kWh, or null if it is missing. Power is the average over `minutes`. */
export function readKwh(cell: Cell, mark: Mark, unit: Unit, minutes: number): number | null {
  if (isMissing(cell.text)) return null;
  if (!FORMS[mark].test(cell.text)) {
    const hint = looksLikeNumber(cell.text)
      ? ` with a decimal ${mark}, which this file is read with (--decimal)`
      : "";
    throw refuseCell(cell, `is not a number${hint}. Leave a missing value empty.`);
  }
  const value = Number(cell.text.replace(mark === "point" ? /[,\s'’]/g : /[.\s'’]/g, "").replace(",", "."));
  if (value < 0)
    throw refuseCell(cell, "is negative. Import and export each need their own column of positive values.");
  const wh =
    value *
    (unit.startsWith("M") ? 1e6 : unit.startsWith("k") ? 1000 : 1) *
    (unit.endsWith("h") ? 1 : minutes / 60);
  if (wh > MAX_KWH * 1000) throw refuseCell(cell, "is too large for a meter's value.");
  return Math.abs(wh) / 1000;
}
