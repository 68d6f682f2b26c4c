import Big from "big.js";
import { isCreditNote, TYPE } from "../document.ts";
import type { Invoice } from "../fields.ts";
import type { InvoiceFinding } from "../findings.ts";

export function checkType(invoice: Invoice): InvoiceFinding[] {
  const findings: InvoiceFinding[] = [];
  if (!Object.values<string>(TYPE).includes(invoice.typeCode)) {
    const message =
      "The document's type is not one that e-Factura uses, so it may not be a demand for payment.";
    findings.push({ code: "unusual_type", message, typeCode: invoice.typeCode });
  }
  if (isCreditNote(invoice) && Big(invoice.payable).lt(0)) {
    const message =
      "The credit note has a negative total, which strictly makes it a charge. It is proposed as a credit.";
    findings.push({ code: "negative_credit_note", message });
  }
  return findings;
}
