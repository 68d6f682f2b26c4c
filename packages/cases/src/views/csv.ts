import { pipeline, Readable } from "node:stream";
import { stringify } from "csv-stringify";
import { languageOf } from "../config.ts";
import type { Store } from "../store.ts";
import type { Report } from "./report.ts";

/** The columns of a CSV file, in order. Text that a spreadsheet would run as a formula is escaped, except a plain number in `amounts`. */
export interface CsvLayout {
  columns: readonly (string | { key: string; header: string })[];
  amounts: readonly string[];
  /** A spreadsheet reads CSV by its country's rules. Romania's are semicolons and decimal commas. */
  forRomania?: boolean;
}

const MONEY = ["costUsd", "usdRate", "cost", "value", "avoided", "net"];

const layouts = {
  ledger:
    "id at day caseId type step queue kind model batch inputTokens outputTokens cacheWriteTokens cacheReadTokens costUsd usdRate cost operatorMinutes savedMinutes value avoided measured overHold simulated",
  bill: "from to flow model cases calls costUsd cost operatorMinutes savedMinutes value avoided net currency simulated",
  cases:
    "id type subject state route costUsd urgency receivedAt deadline tag parentId cancelled review reply simulated",
};

/** With tenants, a last column names each row's. */
export const csvLayoutOf = (
  { rules, config }: Store,
  name: keyof typeof layouts,
  language = languageOf(config),
): CsvLayout => ({
  forRomania: language === "ro",
  columns: [...layouts[name].split(" "), ...(rules.tenants ? ["tenant"] : [])],
  amounts: MONEY,
});

/** An error destroys the stream, which cuts a download rather than ending it as if whole. */
export function csvOf(
  rows: AsyncIterable<object> | Iterable<object>,
  { columns, amounts, forRomania }: CsvLayout,
): Readable {
  const marked = (figure: string): string => (forRomania ? figure.replace(".", ",") : figure);
  const csv = stringify({
    columns: [...columns],
    header: true,
    delimiter: forRomania ? ";" : ",",
    bom: true,
    cast: {
      boolean: String,
      number: (value) => ({ value: marked(String(value)), escape_formulas: false }),
      string: (value, { column }) =>
        amounts.includes(String(column)) && /^-?[\d.,]+$/.test(value)
          ? { value: marked(value), escape_formulas: false }
          : { value, escape_formulas: true },
    },
  });
  return pipeline(Readable.from(rows), csv, () => {});
}

/** A report's bill, with its days on every line. */
export const billRowsOf = ({ lines, from, to, currency, simulated }: Report): object[] =>
  lines.map((line) => ({ from, to, ...line, currency, simulated }));
