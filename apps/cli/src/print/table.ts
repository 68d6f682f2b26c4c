import { type Books, isSimulated } from "@worthit/engine/runtime";
import { print, printJson, SIMULATED_NOTICE, safe } from "./output.ts";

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
const ROWS_A_PAGE = 1000;

export async function printList<Row>(
  books: Books,
  rows: AsyncIterable<Row> | Iterable<Row>,
  { json, columns, empty }: { json?: boolean; columns: Columns<Row>; empty: string },
): Promise<void> {
  if (json) {
    for await (const row of rows) await printJson(row);
    return;
  }
  const page: Row[] = [];
  for await (const row of rows) {
    if (page.length === ROWS_A_PAGE) await print(...tableOf(page.splice(0), columns), "");
    page.push(row);
  }
  await print(...(page.length > 0 ? tableOf(page, columns) : [empty]));
  if (isSimulated(books)) await print("", SIMULATED_NOTICE);
}
