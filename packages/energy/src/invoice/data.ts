import { z } from "zod";
import { SentInvoice } from "./sent.ts";
import { readUbl } from "./ubl/read.ts";
import { parseXml, UnreadableInvoice } from "./ubl/xml.ts";

/** `{ xml }` or the invoice's fields. XML is read here, so that one that cannot be read opens no case. */
export const InvoiceData = z.preprocess((data: unknown, context) => {
  if (typeof data !== "object" || data === null || !("xml" in data)) return data;
  try {
    if (typeof data.xml !== "string") throw new UnreadableInvoice("must be the UBL document, as text");
    return readUbl(parseXml(data.xml.trimStart()));
  } catch (error) {
    if (!(error instanceof UnreadableInvoice)) throw error;
    context.addIssue({ code: "custom", path: ["xml"], message: error.message });
    return z.NEVER;
  }
}, SentInvoice);
