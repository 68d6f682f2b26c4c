import { accountOf, collectedBy, type Invoice, sameParty, signed } from "../fields.ts";
import type { Found } from "../findings.ts";
import type { Supplier } from "../settings.ts";

export function checkAccounts(invoice: Invoice, supplier: Supplier | undefined): Found[] {
  const { ibans, payee, supplier: issuer } = invoice;
  const confirmed = supplier?.ibans.map(accountOf) ?? [];
  const strange = ibans.map(accountOf).filter((account) => !confirmed.includes(account));
  const findings: Found[] = [];

  if (supplier && strange.length > 0) {
    const code = confirmed.length > 0 ? "iban_changed" : "iban_unconfirmed";
    const message = {
      en: `${confirmed.length > 0 ? "The invoice gives an account that is not on this supplier's confirmed list." : "The config has no confirmed account for this supplier."} Confirm it by a contact that you already have, not one from this invoice.`,
      ro: `${confirmed.length > 0 ? "Factura are un cont care nu este pe lista confirmată a furnizorului." : "Configurația nu are niciun cont confirmat pentru acest furnizor."} Confirmați-l printr-un contact pe care îl aveți deja, nu prin unul de pe factură.`,
    };
    findings.push({ code, message, ibans: strange, confirmed });
  }

  if (collectedBy(invoice) === "maybe" && signed(invoice).gt(0)) {
    const message = {
      en: "The invoice mentions a direct debit or a card. Make sure that it is not collected that way before you pay it.",
      ro: "Factura pomenește o debitare directă sau un card. Înainte de plată, asigurați-vă că nu este încasată astfel.",
    };
    findings.push({ code: "maybe_collected", message });
  }
  // A factor whose account is on the supplier's list has already been confirmed.
  const allConfirmed = ibans.length > 0 && strange.length === 0;
  if (payee && !sameParty(payee, issuer) && !allConfirmed) {
    const message = {
      en: "The invoice asks for someone other than the supplier to be paid.",
      ro: "Factura cere plata către altcineva decât furnizorul.",
    };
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
