import type { Invoice } from "../fields.ts";
import type { InvoiceFinding } from "../findings.ts";
import { sameParty } from "../parties.ts";
import type { InvoiceSettings, Supplier } from "../settings.ts";

export function checkParties(
  invoice: Invoice,
  supplier: Supplier | undefined,
  { suppliers = [], buyer }: InvoiceSettings,
): InvoiceFinding[] {
  const findings: InvoiceFinding[] = [];
  if (suppliers.length > 0 && !supplier) {
    const namesake = suppliers.some(({ name }) => sameParty({ name }, invoice.supplier));
    const message = namesake
      ? "The supplier has the name of a listed one, but another CUI."
      : "The supplier is not among those in the config.";
    findings.push({ code: "unknown_supplier", message, cui: invoice.supplier.cui });
  }
  if (buyer && !sameParty(buyer, invoice.buyer ?? {})) {
    const message = "The invoice is not made out to the buyer in the config.";
    findings.push({ code: "wrong_buyer", message, buyer: invoice.buyer?.name, cui: invoice.buyer?.cui });
  }
  return findings;
}
