import type { Records } from "@worthit/flow";
import { z } from "zod";
import { fold } from "../../message/language.ts";
import { digestOf, wasRejected } from "../../records.ts";
import { converted, type Invoice, identityOf, type Party, signed } from "../fields.ts";
import { type Found, listed } from "../findings.ts";

/** A supplier's latest invoices, each with its quantity of each item. */
const History = z.array(z.object({ caseId: z.string(), quantities: z.record(z.string(), z.number()) }));

const KEPT = { invoices: 12, items: 50 };
const FEWEST_EARLIER = 2;
/** Against the median. A solar community's months differ by less than this. */
const FAR = { above: 3, below: 1 / 5 };

const MONTHS =
  /\b(?:ian|jan|feb|mar|apr|mai|may|iun|jun|iul|jul|aug|sep|oct|no[iv]|dec)(?:uar(?:ie|y)|ruar(?:ie|y)|tie|ch|il(?:ie)?|ie|[ey]|ust|t|[to]?[eo]m?b(?:rie|er))?\b/g;

/** Each item's quantity, with energy in kWh. An item is known by its unit and its name, without dates and numbers. */
function quantitiesOf({ lines }: Invoice): Map<string, { quantity: number; lines: number[] }> {
  const items = new Map<string, { quantity: number; lines: number[] }>();
  for (const [index, { name, quantity, unit, amount }] of lines.entries()) {
    if (!(Number(quantity) > 0 && Number(amount) > 0)) continue;
    const kwh = converted(quantity ?? 0, unit, "KWH");
    const key = digestOf(
      kwh ? "KWH" : unit,
      fold(name)
        .replace(MONTHS, "")
        .replace(/[^a-z]+/g, ""),
    );
    const item = items.get(key) ?? { quantity: 0, lines: [] };
    if (items.size === KEPT.items && !items.has(key)) continue;
    item.quantity += Number(kwh ?? quantity);
    item.lines.push(index + 1);
    items.set(key, item);
  }
  return items;
}

/** Compares each quantity with the supplier's earlier ones, and remembers it. Of two invoices at once, one may be forgotten. */
export async function checkQuantities(
  invoice: Invoice,
  supplier: Party,
  caseId: string,
  records: Records,
): Promise<Found[]> {
  const items = quantitiesOf(invoice);
  if (items.size === 0 || signed(invoice).lte(0)) return [];
  const key = `quantities/${digestOf(identityOf(supplier))}`;
  const earlier: z.infer<typeof History> = [];
  for (const entry of History.parse((await records.get(key)) ?? []))
    if (entry.caseId !== caseId && !(await wasRejected(records, entry.caseId))) earlier.push(entry);
  const quantities = Object.fromEntries([...items].map(([item, { quantity }]) => [item, quantity]));
  await records.put(key, [...earlier, { caseId, quantities }].slice(-KEPT.invoices));

  const far = [...items].flatMap(([item, { quantity, lines }]) => {
    const before = earlier.flatMap(({ quantities }) => quantities[item] ?? []).sort((a, b) => a - b);
    const usual = before[before.length >> 1] ?? 0;
    if (before.length < FEWEST_EARLIER || (quantity <= usual * FAR.above && quantity >= usual * FAR.below))
      return [];
    const [now, then] = [quantity, usual].map((figure) => Number(figure.toFixed(3)));
    const text = {
      en: `line ${lines[0]} has ${now}, where ${before.length} earlier invoices had about ${then}`,
      ro: `linia ${lines[0]} are ${now}, față de circa ${then} pe facturile anterioare (${before.length})`,
    };
    return { lines, text };
  });
  if (far.length === 0) return [];
  const { en, ro } = listed(far.map(({ text }) => text));
  const message = {
    en: `A quantity is far from this supplier's usual one: ${en}.`,
    ro: `O cantitate este departe de cea obișnuită la acest furnizor: ${ro}.`,
  };
  return [{ code: "unusual_quantity", message, lines: far.flatMap(({ lines }) => lines) }];
}
