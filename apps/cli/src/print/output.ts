import { once } from "node:events";
import { type CsvLayout, csvOf, isSimulated, type Store } from "@worthit/cases";
import { DateTime } from "luxon";

/** Shows control characters as escapes, so that a member's text cannot drive the terminal or fake a line. */
function safe(text: string): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, (character) =>
    character === "\n" ? "\\n" : escaped(character),
  );
}

export async function print(...lines: string[]): Promise<void> {
  if (!process.stdout.write(`${lines.map(safe).join("\n")}\n`)) await once(process.stdout, "drain");
}

export async function printJson(value: unknown): Promise<void> {
  if (!process.stdout.write(`${JSON.stringify(value)}\n`)) await once(process.stdout, "drain");
}

export async function printCsv(
  rows: AsyncIterable<object> | Iterable<object>,
  layout: CsvLayout,
): Promise<void> {
  for await (const piece of csvOf(rows, layout))
    if (!process.stdout.write(piece)) await once(process.stdout, "drain");
}

/** A column for the tenant, if there are tenants. */
export const tenantColumn = ({ rules }: Store): Columns<{ tenant?: string | null }> =>
  rules.tenants ? { tenant: (row) => row.tenant ?? null } : {};

export const complain = (message: string): void => console.error(safe(message));

export function fail(message: string): void {
  complain(`worthit: ${message}`);
  process.exitCode = 1;
}

export const indented = (text: string, by: string): string[] => text.split(/\r?\n/).map((line) => by + line);

export function clipped(text: string, most: number): string {
  const line = text.slice(0, 4 * most).replace(/\s+/g, " ");
  return [...line].length > most ? `${[...line].slice(0, most - 1).join("")}…` : line;
}

export const timeIn = (zone: string, iso: string, format = "yyyy-MM-dd HH:mm"): string =>
  DateTime.fromISO(iso, { zone }).toFormat(format);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const SIMULATED_NOTICE = "Simulated: the models are local stand-ins, and no money was spent.";

/** By heading. A heading that ends in ">" is aligned to the right. */
export type Columns<Row> = Record<string, (row: Row) => string | number | null>;

export function tableOf<Row>(rows: Row[], columns: Columns<Row>): string[] {
  const cells = Object.entries(columns).map(([heading, cellOf]) => {
    const texts = [heading.replace(/>$/, ""), ...rows.map((row) => safe(String(cellOf(row) ?? "")))];
    const width = texts.reduce((most, text) => Math.max(most, text.length), 0);
    return texts.map((text) => (heading.endsWith(">") ? text.padStart(width) : text.padEnd(width)));
  });
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    cells
      .map((column) => column[line])
      .join("  ")
      .trimEnd(),
  );
}

/** Rows are aligned a page at a time, so that a list of any length takes little memory. */
const ROWS_PER_PAGE = 1000;

export async function printList<Row extends object>(
  store: Store,
  rows: AsyncIterable<Row> | Iterable<Row>,
  {
    json,
    csv,
    columns,
    empty,
    notice = SIMULATED_NOTICE,
  }: { json?: boolean; csv?: CsvLayout | false; columns: Columns<Row>; empty: string; notice?: string },
): Promise<void> {
  if (csv) return printCsv(rows, csv);
  if (json) {
    for await (const row of rows) await printJson(row);
    return;
  }
  const page: Row[] = [];
  for await (const row of rows) {
    if (page.length === ROWS_PER_PAGE) await print(...tableOf(page.splice(0), columns), "");
    page.push(row);
  }
  await print(...(page.length > 0 ? tableOf(page, columns) : [empty]));
  if (isSimulated(store)) await print("", notice);
}

const WIDTH = 30;

export const barOf = (done: number, total: number): string =>
  `[${"#".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, ".")}] ${done}/${total}`;

/** On standard error: redrawn in place on a terminal, and a line for each tenth anywhere else. */
export function progressBar(firstTotal: number): { show(done: number, total?: number): void; end(): void } {
  const { stderr } = process;
  let lastTenth = -1;
  return {
    show(done, total = firstTotal) {
      const tenth = Math.floor((10 * done) / total);
      const bar = barOf(done, total);
      if (stderr.isTTY) stderr.write(`\r${bar}`);
      else if (tenth > lastTenth) stderr.write(`${bar}\n`);
      lastTenth = tenth;
    },
    end() {
      if (stderr.isTTY && lastTenth >= 0) stderr.write("\n");
    },
  };
}
