import { SaxesParser } from "saxes";

/** A document that is not a readable invoice. The message is for whoever sent it. */
export class UnreadableInvoice extends Error {
  override name = "UnreadableInvoice";
}

export interface Element {
  uri: string;
  name: string;
  attributes: Record<string, string | undefined>;
  children: Element[];
  text: string;
  /** Where the content begins and ends in the source. */
  start: number;
  end: number;
}

const MAX_DEPTH = 64;
/** More elements than fit in an event, so only a file that would be refused anyway reaches this limit. */
const MAX_ELEMENTS = 500_000;

export function parseXml(xml: string): Element {
  const parser = new SaxesParser({ xmlns: true });
  const roots: Element[] = [];
  const open: Element[] = [];
  let count = 0;

  parser.on("error", ({ message }) => {
    const what = message.replace(/^\d+:\d+: /, "").slice(0, 200);
    throw new UnreadableInvoice(`The XML is broken at line ${parser.line}, column ${parser.column}: ${what}`);
  });
  parser.on("doctype", () => {
    throw new UnreadableInvoice(
      "The XML has a DOCTYPE, which no e-invoice has and which is refused as unsafe.",
    );
  });
  parser.on("opentag", (tag) => {
    if (open.length === MAX_DEPTH || ++count > MAX_ELEMENTS)
      throw new UnreadableInvoice("The XML is too deep, or has too many elements, to be an invoice.");
    const attributes = Object.fromEntries(
      Object.values(tag.attributes).map(({ name, value }) => [name, value]),
    );
    const start = parser.position;
    const element = { uri: tag.uri, name: tag.local, attributes, children: [], text: "", start, end: start };
    (open.at(-1)?.children ?? roots).push(element);
    open.push(element);
  });
  parser.on("closetag", ({ isSelfClosing }) => {
    const element = open.pop();
    if (element && !isSelfClosing) element.end = xml.lastIndexOf("</", parser.position - 1);
  });
  for (const kind of ["text", "cdata"] as const) {
    parser.on(kind, (text) => {
      const element = open.at(-1);
      if (element) element.text += text;
    });
  }

  parser.write(xml).close();
  const [root] = roots;
  if (!root) throw new UnreadableInvoice("The XML is empty.");
  return root;
}

export const UBL = "urn:oasis:names:specification:ubl:schema:xsd:";
export const CII = "urn:un:unece:uncefact:data:standard:";
const COMPONENTS = [
  `${UBL}CommonBasicComponents-2`,
  `${UBL}CommonAggregateComponents-2`,
  `${CII}CrossIndustryInvoice:100`,
  `${CII}ReusableAggregateBusinessInformationEntity:100`,
  `${CII}UnqualifiedDataType:100`,
  `${CII}QualifiedDataType:100`,
];

/** The elements at a path such as "Price/PriceAmount", by namespace and local name and never by prefix. */
export function all(from: Element | undefined, path: string): Element[] {
  const step = (found: Element[], name: string): Element[] =>
    found.flatMap(({ children }) =>
      children.filter((child) => child.name === name && COMPONENTS.includes(child.uri)),
    );
  return path.split("/").reduce(step, from ? [from] : []);
}

/** The single element at a path. Two are an error, since another program could read the other one. */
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

/** Whether an amount is in this currency, or does not say. */
export function isIn(currency: string | undefined, amount: Element | undefined): boolean {
  const stated = amount?.attributes.currencyID;
  return !stated || !currency || stated.trim().toUpperCase() === currency.toUpperCase();
}

export function kindOfAdjustment(indicator = ""): "charge" | "allowance" {
  if (!/^(true|false|0|1)$/i.test(indicator))
    throw new UnreadableInvoice("ChargeIndicator must be true or false.");
  return /true|1/i.test(indicator) ? "charge" : "allowance";
}

const TRADE_REGISTER_NUMBER = /^([JFC] ?\d|ROONRC)/i;

/** The first of a party's codes that can be a tax code. */
export const taxCodeAmong = (codes: string[]): string | undefined =>
  codes.find((code) => /\d/.test(code) && !TRADE_REGISTER_NUMBER.test(code));

/** An invoice's fields before they are checked. */
export type Draft = Record<string, unknown>;
