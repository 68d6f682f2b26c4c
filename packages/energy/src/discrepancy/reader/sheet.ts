import { binaryKindOf, decodeText } from "@worthit/files";
import { messageOf } from "@worthit/flow";
import { CsvError, parse } from "csv-parse/sync";
import { fromSerial, looksLikeDate, wallTimeOf } from "./dates.ts";
import { METER, POD, TIME, wordsOf } from "./names.ts";
import { type Cell, UnreadableFile } from "./refusal.ts";

export interface Line {
  line: number;
  cells: string[];
}

export interface Sheet {
  /** The words above the header. */
  title: string;
  /** The meter that the lines above the header name. */
  meter?: string | undefined;
  /** It has a value only where one has changed, as Home Assistant's history does. */
  isChangeLog?: boolean;
  header: Line;
  rows: Line[];
}

/** The comma is last, since it also turns up inside numbers. */
const DELIMITERS = [";", "\t", "|", ","];
const HEAD_CHARACTERS = 50_000;
const HEAD_ROWS = 100;

export const cellOf = ({ line, cells }: Line, column: number): Cell => ({ line, text: cells[column] ?? "" });

/** The table in a file, without its titles, empty rows, repeated headers and totals. */
export async function readSheet(bytes: Uint8Array): Promise<Sheet> {
  const [sheet, other] =
    binaryKindOf(bytes) === "xlsx" ? await sheetsOfWorkbook(bytes) : sheetsOfText(textOf(bytes));
  if (other) throw new UnreadableFile("several of its sheets have meter values. Keep one in a file.");
  if (sheet) return sheet;
  throw new UnreadableFile(
    "no table of meter values was found. It needs a header row, then rows with a date such as 2026-09-30 14:15.",
  );
}

function sheetsOfText(text: string): Sheet[] {
  const head = text.slice(0, HEAD_CHARACTERS);
  for (const delimiter of DELIMITERS) {
    const sheet = sheetIn(linesOf(head, delimiter, true), () => linesOf(text, delimiter, false));
    if (sheet) return [sheet];
  }
  return [];
}

async function sheetsOfWorkbook(bytes: Uint8Array): Promise<Sheet[]> {
  const { default: readWorkbook } = await import("read-excel-file/node");
  const sheets = await readWorkbook(Buffer.from(bytes)).catch((error) => {
    throw new UnreadableFile(`the workbook cannot be read. Save it again, or as CSV. (${messageOf(error)})`);
  });
  return sheets.flatMap(({ data }) => {
    const lines = data
      .map((row, index) => ({ line: index + 1, cells: row.map(writtenCell) }))
      .filter(({ cells }) => cells.some(Boolean));
    return sheetIn(lines.slice(0, HEAD_ROWS), () => lines) ?? [];
  });
}

/** A number with three decimals gets a fourth, so that its point cannot be taken for a thousands mark. */
function writtenCell(cell: unknown): string {
  if (cell instanceof Date) return wallTimeOf(cell.getTime());
  return typeof cell === "number" && /^\d+\.\d{3}$/.test(String(cell))
    ? `${cell}0`
    : tidy(String(cell ?? ""));
}

/** The header is looked for in `top` alone, so that a long file is read in full only once. */
function sheetIn(given: Line[], whole: () => Line[]): Sheet | undefined {
  const top = withSerialDates(given);
  const found = headerOf(top);
  if (!found) return undefined;
  const names = found.cells.join();
  const rows = withSerialDates(whole()).filter(
    (row) => row.line > found.line && row.cells.join() !== names && !isRemark(row),
  );
  const header = withNames(found, top[top.indexOf(found) - 1]);
  const above = top.flatMap(({ line, cells }) => (line < header.line ? cells : [])).join(" ");
  const pods = new Set(above.match(new RegExp(POD, "gi"))?.map((pod) => pod.toUpperCase()));
  return { header, rows, title: wordsOf(above), meter: pods.size === 1 ? [...pods][0] : undefined };
}

/** Reads a spreadsheet's day numbers as dates, in a file with no other dates and under a heading that speaks of time. */
function withSerialDates(lines: Line[]): Line[] {
  const first = lines.slice(0, HEAD_ROWS).findIndex(({ cells }) => cells.some(fromSerial));
  const names = lines[first - 1]?.cells ?? [];
  if (names.length === 0 || isDated(lines[first])) return lines;
  const isOfTime = names.map((name) => TIME.test(wordsOf(name)));
  return lines.map(({ line, cells }) => ({
    line,
    cells: cells.map((cell, at) => (isOfTime[at] && fromSerial(cell)) || cell),
  }));
}

/** A file with a column of meters' ids is one sheet for each. */
export function byMeter(sheet: Sheet): Sheet[] {
  const { header, rows } = sheet;
  const at = header.cells.findIndex(
    (name, at) =>
      METER.test(wordsOf(name)) || POD.exec(rows[0]?.cells[at] ?? "")?.[0] === (rows[0]?.cells[at] ?? ""),
  );
  if (at < 0) return [sheet];
  const without = ({ line, cells }: Line): Line => ({ line, cells: cells.toSpliced(at, 1) });
  const groups = new Map<string, Line[]>();
  let meter = "";
  for (const row of rows) {
    // A merged cell names the meter only on its first row.
    meter = row.cells[at]?.toUpperCase() || meter;
    if (!groups.get(meter)?.push(without(row))) groups.set(meter, [without(row)]);
  }
  return [...groups].map(([meter, rows]) => ({
    ...sheet,
    header: without(header),
    rows,
    meter: meter || undefined,
  }));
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
