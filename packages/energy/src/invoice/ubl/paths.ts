import { type Element, UnreadableInvoice } from "./xml.ts";

export const UBL = "urn:oasis:names:specification:ubl:schema:xsd:";
const COMPONENTS = [`${UBL}CommonBasicComponents-2`, `${UBL}CommonAggregateComponents-2`];

/** The elements at a path such as "Price/PriceAmount", by namespace and local name and never by prefix. */
export function all(from: Element | undefined, path: string): Element[] {
  const step = (found: Element[], name: string): Element[] =>
    found.flatMap(({ children }) =>
      children.filter((child) => child.name === name && COMPONENTS.includes(child.uri)),
    );
  return path.split("/").reduce(step, from ? [from] : []);
}

/** With two of them, another program could read the other one, so neither is chosen. */
export function one(from: Element | undefined, path: string): Element | undefined {
  const [first, second] = all(from, path);
  if (second) throw new UnreadableInvoice(`${from?.name} has more than one ${path}.`);
  return first;
}

/** Text on both sides of an inner element would run together: 7<x/>8 is not 78. */
function textIn({ name, text, children }: Element): string {
  if (children.length > 0)
    throw new UnreadableInvoice(`${name} holds another element, where a value belongs.`);
  return text.trim();
}

export function text(from: Element | undefined, path: string): string | undefined {
  const element = one(from, path);
  return (element && textIn(element)) || undefined;
}

export const texts = (from: Element | undefined, ...paths: string[]): string[] =>
  paths.flatMap((path) => all(from, path).map(textIn)).filter(Boolean);
