import { decodeText } from "@worthit/files";
import { CsvError, parse } from "csv-parse/sync";
import { looksLikeDate } from "./dates.ts";
import { type Cell, UnreadableFile } from "./refusal.ts";
import { wordsOf } from "./words.ts";

export interface Line {
  line: number;
  cells: string[];
}

export interface Sheet {
  header: Line;
  rows: Line[];
}

/** The comma is last, since it also turns up inside numbers. */
const DELIMITERS = [";", "\t", "|", ","];
const HEAD_CHARACTERS = 50_000;

export const cellOf = ({ line, cells }: Line, column: number): Cell => ({ line, text: cells[column] ?? "" });

/** The table in a file, without its titles, empty rows, repeated headers and totals. */
export function readSheet(bytes: Uint8Array): Sheet {
  const text = textOf(bytes);
  const head = text.slice(0, HEAD_CHARACTERS);
  for (const delimiter of DELIMITERS) {
    const top = linesOf(head, delimiter, true);
    const header = headerOf(top);
    if (!header) continue;
    const names = header.cells.join();
    const rows = linesOf(text, delimiter, false).filter(
      (row) => row.line > header.line && row.cells.join() !== names && !isRemark(row),
    );
    return { header: withNames(header, top[top.indexOf(header) - 1]), rows };
  }
  throw new UnreadableFile(
    "no table of meter values was found. It needs a header row, then rows with a date such as 2026-09-30 14:15.",
  );
}

function textOf(bytes: Uint8Array): string {
  if (Buffer.from(bytes.subarray(0, 8)).includes("%PDF"))
    throw new UnreadableFile("this is a PDF. Export the meter's values as CSV.");
  const text = decodeText(bytes);
  if (text.includes("\0")) throw new UnreadableFile("this is not text. Save the spreadsheet as CSV.");
  if (text.trim() === "") throw new UnreadableFile("the file is empty.");
  return text.replace(/\r\n?/g, "\n");
}

/** When `probing`, the delimiter may be the wrong one, so a broken line is no error. */
function linesOf(text: string, delimiter: string, probing: boolean): Line[] {
  const lines: Line[] = [];
  try {
    parse(text, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      on_record(record: string[], { lines: line }) {
        const cells = record.map(tidy);
        if (cells.some(Boolean)) lines.push({ line, cells });
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (!probing)
      throw new UnreadableFile(`the CSV is broken after line ${lines.at(-1)?.line ?? 0}. ${error.message}`);
  }
  return lines;
}

/** Drops invisible characters, padding, and the quotes that padding or a spreadsheet left in a cell. */
const tidy = (cell: string): string =>
  cell
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^=?"(.*)"$|^'(.*?)'?$/, "$1$2");

const isDated = (row: Line | undefined): boolean =>
  row !== undefined && row.cells.length > 1 && row.cells.some(looksLikeDate);

/** A title may hold a date too, so a header with several dated rows below it comes first. */
function headerOf(all: Line[]): Line | undefined {
  const lines = all.filter((row) => isDated(row) || row.cells.length > 1);
  const isHeader = (row: Line, index: number, below: number): boolean =>
    !isDated(row) &&
    !isRemark(row) &&
    lines.slice(index + 1, index + 1 + below).filter(isDated).length === below;
  const [header] = [3, 2, 1].flatMap(
    (below) => lines.find((row, index) => isHeader(row, index, below)) ?? [],
  );
  // A stray line among the values must not pass for the header, or the rows above it would be lost.
  const first = lines.find(
    (row, index) => row.cells.length === header?.cells.length && isHeader(row, index, 1),
  );
  return first && first.cells.filter(Boolean).length >= (header?.cells.filter(Boolean).length ?? 0)
    ? first
    : header;
}

/** A row that holds only units belongs to the names above it. */
function withNames(header: Line, above: Line | undefined): Line {
  if (!above || !header.cells.every((cell) => /^(|k?wh?|min)$/.test(wordsOf(cell)))) return header;
  return {
    ...above,
    cells: above.cells.map((name, column) => `${name} ${header.cells[column] ?? ""}`.trim()),
  };
}

function isRemark({ cells }: Line): boolean {
  const first = cells.find(Boolean) ?? "";
  return (
    first.startsWith("#") ||
    (/^\p{L}/u.test(first) &&
      /^((grand |sub)?total|suma?)\b/.test(wordsOf(first)) &&
      !cells.some(looksLikeDate))
  );
}
