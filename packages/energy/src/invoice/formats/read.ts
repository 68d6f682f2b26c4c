import type { z } from "zod";
import { Invoice } from "../fields.ts";
import { CII_ATTACHMENTS, ciiFieldsOf } from "./cii.ts";
import { UBL_ATTACHMENTS, ublFieldsOf } from "./ubl.ts";
import { all, CII, type Element, UBL, UnreadableInvoice } from "./xml.ts";

const MAX_QUOTED = 5;

/** Where the fields that are most often missing stand in each syntax, for an error's sake. */
const ELEMENTS: Record<string, [ubl: string, cii: string]> = {
  number: ["ID", "ID"],
  issueDate: ["IssueDate", "IssueDateTime"],
  dueDate: ["DueDate", "DueDateDateTime"],
  currency: ["DocumentCurrencyCode", "InvoiceCurrencyCode"],
  payable: ["PayableAmount", "DuePayableAmount"],
  supplier: ["AccountingSupplierParty", "SellerTradeParty"],
  totals: ["LegalMonetaryTotal", "SpecifiedTradeSettlementHeaderMonetarySummation"],
};

export const attachmentsOf = (root: Element): Element[] => [
  ...all(root, UBL_ATTACHMENTS),
  ...all(root, CII_ATTACHMENTS),
];

/** Reads a UBL 2.1 Invoice or CreditNote, or a CII invoice. Wrong sums and codes are read as they stand, for the checks to find. */
export function readInvoice(root: Element): Invoice {
  const isUbl = ["Invoice", "CreditNote"].includes(root.name) && root.uri === `${UBL}${root.name}-2`;
  const isCii = root.name === "CrossIndustryInvoice" && root.uri === `${CII}CrossIndustryInvoice:100`;
  if (!isUbl && !isCii) throw new UnreadableInvoice(whyNoInvoice(root));
  const attachments = attachmentsOf(root).map(({ attributes }) => attributes.filename ?? "unnamed");
  const { data, error } = Invoice.safeParse({
    ...(isUbl ? ublFieldsOf(root) : ciiFieldsOf(root)),
    attachments,
  });
  if (error) throw new UnreadableInvoice(`The invoice cannot be read: ${describe(error.issues, isCii)}.`);
  return data;
}

function whyNoInvoice({ name, uri, children }: Element): string {
  const errors = children.flatMap(({ attributes }) => attributes.errorMessage ?? []);
  if (name === "header" && errors.length > 0) {
    const quoted = errors.slice(0, MAX_QUOTED).map((message) => JSON.stringify(message.slice(0, 500)));
    const more = errors.length > MAX_QUOTED ? ` and ${errors.length - MAX_QUOTED} more` : "";
    return `This is ANAF's error report, not an invoice. ANAF rejected the upload with: ${quoted.join(", ")}${more}.`;
  }
  if (name === "Signature")
    return "This is ANAF's signature, not an invoice. Send the other XML from its ZIP.";
  const where = uri ? `the namespace ${uri.slice(0, 200)}` : "no namespace";
  return `The XML is not a UBL Invoice or CreditNote, nor a CrossIndustryInvoice: its root is ${name.slice(0, 100)}, in ${where}.`;
}

function describe(issues: z.core.$ZodIssue[], isCii: boolean): string {
  const place = (key: PropertyKey): string =>
    typeof key === "number" ? `#${key + 1}` : (ELEMENTS[String(key)]?.[Number(isCii)] ?? String(key));
  return issues
    .slice(0, MAX_QUOTED)
    .map(({ path, message }) => `${path.map(place).join(" ")} ${message}`)
    .join("; ");
}
