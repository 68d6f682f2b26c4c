import { decodeText, isJson, itemsOf } from "@worthit/files";
import { type InputFile, messageOf } from "@worthit/flow";
import { CsvError, parse } from "csv-parse/sync";

/** One record of a CSV or JSON file. */
export interface Row {
  /** The file, and the line or item. */
  where: string;
  fields: Map<string, unknown>;
}

export const badCell = ({ where }: Pick<Row, "where">, column: string, problem: string): Error =>
  new Error(`${where}, column "${column}": ${problem}.`);

export const quoted = (value: unknown): string => JSON.stringify(value).slice(0, 80);

/** A name as a spreadsheet's user may have typed it, in the form that the readers ask for. */
function nameOf(heading: string): string {
  const name = heading.trim();
  // The rest of a path is a flow's own, and keeps its case.
  return name.replace(/^[^.]*/, (first) => first.toLowerCase().replace(/[\s-]+/g, "_"));
}

const ZIP_MARK = Buffer.from("504b0304", "hex");

/** `isHeader` tells a CSV file's header from any title above it. */
export function rowsOf(file: InputFile, isHeader: (names: string[]) => boolean): Row[] {
  if (ZIP_MARK.equals(file.bytes.subarray(0, ZIP_MARK.length)))
    throw new Error(`${file.name} is a workbook or an archive. Save it as CSV.`);
  let text: string;
  try {
    text = decodeText(file.bytes);
  } catch (error) {
    throw new Error(`${file.name}: ${messageOf(error)}`, { cause: error });
  }
  const rows = isJson(file) ? jsonRows(file.name, text) : csvRows(file.name, text, isHeader);
  if (rows.length === 0) throw new Error(`${file.name} has no rows.`);
  return rows;
}

function jsonRows(name: string, text: string): Row[] {
  return [...itemsOf(name, text)].map((item, index) => {
    if (item.kind === "malformed") throw new Error(`${name}: ${item.reason}`);
    const where = `${name}, ${item.line ? `line ${item.line}` : `item ${index + 1}`}`;
    if (typeof item.event !== "object" || item.event === null)
      throw new Error(`${where}: expected an object.`);
    return { where, fields: new Map(Object.entries(item.event).map(([key, value]) => [nameOf(key), value])) };
  });
}

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_LINES = 50;

function csvRows(name: string, text: string, isHeader: (names: string[]) => boolean): Row[] {
  const lines = text.split(/\r*\n|\r/);
  if (!text.trim()) return [];
  for (const [skipped, line] of lines.slice(0, MAX_TITLE_LINES).entries()) {
    const delimiter = DELIMITERS.find((mark) => isHeader(line.replaceAll('"', "").split(mark).map(nameOf)));
    if (delimiter) return tableRows(name, lines.slice(skipped).join("\n"), delimiter, skipped);
  }
  throw new Error(
    `${name}, line 1: expected a header with the columns gold, pred and confidence, or else id, type and labels.*`,
  );
}

function tableRows(name: string, table: string, delimiter: string, skipped: number): Row[] {
  const records: { cells: string[]; line: number }[] = [];
  let nextLine = skipped + 1;
  try {
    parse(table, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: delimiter !== "\t",
      on_record(cells: string[], { lines }) {
        records.push({ cells: cells.map((cell) => cell.trim()), line: nextLine });
        nextLine = skipped + lines + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new Error(
      `${name}, line ${nextLine}, column ${Number(error.index) + 1}: a quotation mark is not closed.`,
    );
  }

  const [header, ...body] = records;
  const names = header?.cells.map(nameOf) ?? [];
  const twice = names.find((column, index) => column && names.indexOf(column) !== index);
  if (twice) throw badCell({ where: `${name}, line ${skipped + 1}` }, twice, "two columns have this name");

  const isData = (cells: string[]): boolean =>
    cells.some(Boolean) && cells.map(nameOf).join() !== names.join();
  return body
    .filter(({ cells }) => isData(cells))
    .map(({ cells, line }) => {
      const where = `${name}, line ${line}`;
      // Such a row has slipped, most often on a decimal comma, so its other cells cannot be trusted either.
      const extra = cells.findIndex((cell, index) => cell && index >= names.length);
      if (extra >= 0)
        throw new Error(`${where}, column ${extra + 1}: the header has only ${names.length} columns.`);
      return { where, fields: new Map(names.map((column, index) => [column, cells[index]])) };
    });
}

export const isBlank = (value: unknown): boolean => value === undefined || value === null || value === "";

export function textIn(row: Row, column: string): string {
  const value = row.fields.get(column);
  if (isBlank(value)) throw badCell(row, column, "it is empty");
  if (typeof value === "object") throw badCell(row, column, `expected text, not ${quoted(value)}`);
  return String(value).normalize().trim();
}

/** A row that is there twice would pass for two independent labels. Rows with no id cannot be told apart. */
export function refuseRepeatedIds(rows: Row[]): void {
  const ids = new Set<string>();
  for (const row of rows.filter(({ fields }) => !isBlank(fields.get("id")))) {
    const id = textIn(row, "id");
    if (ids.has(id)) throw badCell(row, "id", `${quoted(id)} is there twice, and would count twice`);
    ids.add(id);
  }
}

/** Takes a decimal comma, a percentage and a dollar sign. No figure here is large enough to have thousands. */
export function numberIn(row: Row, column: string, most: number): number {
  const text = textIn(row, column);
  const [, digits, percent] = /^\$?\s*\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(%)?$/i.exec(text) ?? [];
  const figure = Number(digits?.replace(",", "."));
  const value = percent ? Number((figure / 100).toPrecision(15)) : figure;
  if (value <= most) return value;
  throw badCell(row, column, `expected a number from 0 to ${most}, not ${quoted(text)}`);
}

export function yesOrNo(row: Pick<Row, "where">, column: string, value: unknown): boolean {
  if (/^(true|yes|y|1|da)$/i.test(String(value))) return true;
  if (/^(false|no|n|0|nu)$/i.test(String(value))) return false;
  throw badCell(row, column, `expected true or false, not ${quoted(value)}`);
}
