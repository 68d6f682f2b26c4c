import type { Invoice } from "../fields.ts";
import type { InvoiceFinding } from "../findings.ts";
import type { InvoiceSettings, Supplier } from "../settings.ts";
import { checkAccounts } from "./accounts.ts";
import { checkChecksums } from "./checksums.ts";
import { checkContractPrices } from "./contract-prices.ts";
import { checkLines } from "./lines.ts";
import { checkParties } from "./parties.ts";
import { checkTotals } from "./totals.ts";
import { checkType } from "./type.ts";
import { checkVatRates } from "./vat-rates.ts";

/** All that the invoice and the config show by themselves. `supplier` is the invoice's, if the config lists it. */
export function checkInvoice(
  invoice: Invoice,
  supplier: Supplier | undefined,
  { settings, currency }: { settings: InvoiceSettings; currency: string },
): InvoiceFinding[] {
  return [
    ...checkParties(invoice, supplier, settings),
    ...checkAccounts(invoice, supplier),
    ...checkType(invoice),
    ...checkTotals(invoice),
    ...checkLines(invoice),
    ...checkContractPrices(invoice, supplier?.prices ?? [], currency),
    ...checkVatRates(invoice),
    ...checkChecksums(invoice),
  ];
}
