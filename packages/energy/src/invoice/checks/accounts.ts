import { accountOf, type Invoice, sameParty } from "../fields.ts";
import type { InvoiceFinding } from "../findings.ts";
import type { Supplier } from "../settings.ts";

export function checkAccounts(
  { ibans, payee, supplier: issuer }: Invoice,
  supplier: Supplier | undefined,
): InvoiceFinding[] {
  const confirmed = supplier?.ibans.map(accountOf) ?? [];
  const strange = ibans.map(accountOf).filter((account) => !confirmed.includes(account));
  const findings: InvoiceFinding[] = [];

  if (supplier && strange.length > 0) {
    const advice = "Confirm it by a contact that you already have, not one from this invoice.";
    const [code, what] =
      confirmed.length > 0
        ? ([
            "iban_changed",
            "The invoice gives an account that is not on this supplier's confirmed list.",
          ] as const)
        : (["iban_unconfirmed", "The config has no confirmed account for this supplier."] as const);
    findings.push({ code, message: `${what} ${advice}`, ibans: strange, confirmed });
  }

  // A factor whose account is on the supplier's list has already been confirmed.
  const allConfirmed = ibans.length > 0 && strange.length === 0;
  if (payee && !sameParty(payee, issuer) && !allConfirmed) {
    const message = "The invoice asks for someone other than the supplier to be paid.";
    findings.push({ code: "other_payee", message, payee: payee.name });
  }
  return findings;
}

/** The account to pay. It is always one from the config; the invoice only chooses among them. */
export function confirmedAccount({ ibans }: Invoice, supplier: Supplier | undefined): string | undefined {
  const confirmed = supplier?.ibans.map(accountOf) ?? [];
  if (ibans.length === 0 && confirmed.length === 1) return confirmed[0];
  return ibans.map(accountOf).find((account) => confirmed.includes(account));
}
