import { isValidIBAN } from "ibantools";
import type { Invoice, Party } from "../fields.ts";
import type { InvoiceFinding } from "../findings.ts";
import { accountOf, cuiOf, isRomanian } from "../parties.ts";

const CUI_WEIGHTS = [7, 5, 3, 2, 1, 7, 5, 3, 2];

export function checkChecksums(invoice: Invoice): InvoiceFinding[] {
  const findings: InvoiceFinding[] = [];
  for (const role of ["supplier", "buyer"] as const) {
    const party = invoice[role];
    if (party && hasWrongCui(party))
      findings.push({
        code: "invalid_cui",
        message: `The ${role}'s CUI fails its checksum.`,
        cui: party.cui,
      });
  }
  // A domestic account number abroad has no checksum that is known here.
  const ibans = invoice.ibans
    .map(accountOf)
    .filter((account) => /^(RO|[A-Z]{2}\d\d)/.test(account) && !isValidIBAN(account));
  if (ibans.length > 0)
    findings.push({ code: "invalid_iban", message: "An IBAN on the invoice fails its checksum.", ibans });
  return findings;
}

function hasWrongCui(party: Party): boolean {
  const cui = cuiOf(party.cui ?? "");
  const isPerson = /^\d{13}$/.test(cui);
  if (cui === "" || isPerson || !isRomanian(party)) return false;
  if (!/^\d{2,10}$/.test(cui)) return true;

  const digits = [...cui.padStart(10, "0")].map(Number);
  const weighted = CUI_WEIGHTS.reduce((total, weight, index) => total + weight * (digits[index] ?? 0), 0);
  return ((weighted * 10) % 11) % 10 !== digits[9];
}
