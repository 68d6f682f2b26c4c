import { hash } from "node:crypto";
import { binaryKindOf } from "@worthit/files";
import type { InputFile, Reader, Reading } from "@worthit/flow";
import { digestOf } from "../records.ts";
import { asciiHead, xmlIn } from "./formats/file.ts";
import { attachmentsOf, readInvoice } from "./formats/read.ts";
import { type Element, parseXml, UnreadableInvoice } from "./formats/xml.ts";

/** An event's 4 MiB, less room for its envelope. */
const MAX_XML_BYTES = 4 * 2 ** 20 - 4096;
const LEFT_OUT = "<!-- Left out by worthit to fit the 4 MiB limit of an event. See the original file. -->";

const OURS =
  /<(\w+:)?(Invoice|CreditNote|CrossIndustryInvoice)[\s>]|<!DOCTYPE\s|mfp:anaf:dgti:efactura|\serrorMessage=/;

const isSignature = ({ name }: InputFile): boolean => /(^|[\\/])semnatura_[^\\/]*$/i.test(name);

const stemOf = ({ name }: InputFile): string => name.replace(/\.[^./\\]*$/, "").toLowerCase();

export const reader: Reader = {
  takes: ["pdf", "image"],
  recognises(file) {
    if (binaryKindOf(file.bytes)) return true;
    const head = asciiHead(file.bytes).trimStart();
    return isSignature(file) || (head.startsWith("<") && OURS.test(head) && !/^<!DOCTYPE html/i.test(head));
  },

  *read(files) {
    const documents = files.filter((file) => !isSignature(file));
    if (documents.length === 0) {
      const reason = "This is only ANAF's signature. Send the whole ZIP, or the other XML from it.";
      yield { kind: "refused", files: files.map(({ name }) => name), reason };
    }
    // A PDF beside an XML of the same name is its picture, and no second invoice.
    const originals = new Set(documents.filter(({ bytes }) => !binaryKindOf(bytes)).map(stemOf));
    for (const file of documents) {
      if (!binaryKindOf(file.bytes)) yield readXml(file);
      else if (!originals.has(stemOf(file))) {
        const id = `invoice-${hash("sha256", file.bytes).slice(0, 24)}`;
        yield { kind: "event", files: [file.name], id, data: { fromFile: true }, attach: [file] };
      }
    }
  },
};

function readXml(file: InputFile): Reading {
  const files = [file.name];
  try {
    const source = xmlIn(file.bytes);
    const root = parseXml(source);
    readInvoice(root);
    const xml = fitted(source, root);
    return { kind: "event", files, id: `invoice-${digestOf(xml)}`, data: { xml } };
  } catch (error) {
    return { kind: "refused", files, reason: error instanceof Error ? error.message : String(error) };
  }
}

const fits = (xml: string): boolean => Buffer.byteLength(JSON.stringify(xml)) <= MAX_XML_BYTES;

/** Attachments are never read, so they give way when the document would not fit in an event. */
function fitted(source: string, root: Element): string {
  if (fits(source)) return source;
  const filled = attachmentsOf(root).filter(({ start, end }) => end > start);
  const kept = [0, ...filled.map(({ end }) => end)].map((from, index) =>
    source.slice(from, filled[index]?.start),
  );
  const xml = kept.join(LEFT_OUT);
  if (fits(xml)) return xml;
  throw new UnreadableInvoice(
    "Even without attachments, the invoice is over the 4 MiB limit of an event. Send its fields as JSON.",
  );
}
