import type { Rate } from "@worthit/store";
import Big from "big.js";
import { SaxesParser } from "saxes";
import { z } from "zod";

/** The bank changed its scheme in 2026. */
const NAMESPACES = ["https://www.bnr.ro/xsd", "http://www.bnr.ro/xsd"];

const Quote = z.object({
  day: z.iso.date(),
  lei: z.string().regex(/^\d{1,6}(\.\d{1,8})?$/),
  multiplier: z.string().regex(/^[1-9]\d{0,6}$/),
});

/** The dollar's rates in one of the bank's feeds, oldest first. Whatever is not such a feed has none. */
export function usdRatesIn(xml: string): Rate[] {
  const parser = new SaxesParser({ xmlns: true });
  const quotes: z.infer<typeof Quote>[] = [];
  let day = "";
  let open: z.infer<typeof Quote> | null = null;
  let broken = false;

  parser.on("error", () => {
    broken = true;
  });
  parser.on("opentag", ({ uri, local, attributes }) => {
    if (!NAMESPACES.includes(uri)) return;
    if (local === "Cube") day = attributes.date?.value ?? "";
    if (local !== "Rate" || attributes.currency?.value !== "USD") return;
    open = { day, lei: "", multiplier: attributes.multiplier?.value ?? "1" };
    quotes.push(open);
  });
  parser.on("text", (text) => {
    if (open) open.lei += text.trim();
  });
  parser.on("closetag", () => {
    open = null;
  });
  parser.write(xml).close();

  return (broken ? [] : quotes)
    .filter((quote) => Quote.safeParse(quote).success)
    .map((quote) => ({ day: quote.day, usdRate: new Big(quote.lei).div(quote.multiplier).toFixed() }))
    .sort((a, b) => a.day.localeCompare(b.day));
}
