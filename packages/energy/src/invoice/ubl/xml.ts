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
/** More than fit in an event, so only a file that would be refused anyway meets it. */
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
