import Big from "big.js";
import { isValidIBAN } from "ibantools";
import {
  accountOf,
  cuiOf,
  type Invoice,
  isCreditNote,
  isRomanian,
  mispriced,
  type Party,
  printed,
  sameParty,
  signedGross,
  sum,
  TYPE,
} from "../fields.ts";
import { type Found, listed } from "../findings.ts";
import type { InvoiceSettings, Supplier } from "../settings.ts";
import { checkAccounts } from "./accounts.ts";
import { checkContractPrices } from "./contract-prices.ts";
import { checkTotals } from "./totals.ts";

/** All that the invoice and the config show by themselves. `supplier` is the invoice's, if the config lists it. */
export function checkInvoice(
  invoice: Invoice,
  supplier: Supplier | undefined,
  { settings, currency }: { settings: InvoiceSettings; currency: string },
): Found[] {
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

function checkType(invoice: Invoice): Found[] {
  const findings: Found[] = [];
  if (!Object.values<string>(TYPE).includes(invoice.typeCode)) {
    const message = {
      en: "The document's type is not one that e-Factura uses, so it may not be a demand for payment.",
      ro: "Tipul documentului nu este dintre cele din e-Factura, deci poate să nu fie o cerere de plată.",
    };
    findings.push({ code: "unusual_type", message, typeCode: invoice.typeCode });
  }
  if (isCreditNote(invoice) && Big(invoice.payable).lt(0)) {
    const message = {
      en: "The credit note has a negative total, which strictly makes it a charge. It is proposed as a credit.",
      ro: "Nota de credit are total negativ, ceea ce, strict vorbind, o face o datorie. Este propusă ca stornare.",
    };
    findings.push({ code: "negative_credit_note", message });
  }
  return findings;
}

/** The official validators leave quantity × price unchecked, so a valid invoice can fail this. */
export function checkLines({ lines }: Invoice): Found[] {
  const wrong = lines.flatMap((line, index) => {
    const expected = mispriced(line);
    if (!expected) return [];
    const [nth, has, should] = [index + 1, printed(line.amount), printed(expected)];
    const text = { en: `line ${nth} is ${has}, not ${should}`, ro: `linia ${nth} este ${has}, nu ${should}` };
    return { line: nth, off: expected.minus(line.amount).abs(), text };
  });
  if (wrong.length === 0) return [];
  const { en, ro } = listed(wrong.map(({ text }) => text));
  return [
    {
      code: "line_mismatch",
      message: {
        en: `Quantity × price does not give the amount: ${en}.`,
        ro: `Cantitatea × prețul nu dă valoarea: ${ro}.`,
      },
      lines: wrong.map(({ line }) => line),
      atStake: printed(sum(wrong.map(({ off }) => off))),
    },
  ];
}

function checkParties(
  invoice: Invoice,
  supplier: Supplier | undefined,
  { suppliers = [], buyer }: InvoiceSettings,
): Found[] {
  const findings: Found[] = [];
  if (suppliers.length > 0 && !supplier) {
    const namesake = suppliers.some(({ name }) => sameParty({ name }, invoice.supplier));
    const message = namesake
      ? {
          en: "The supplier has the name of a listed one, but another CUI.",
          ro: "Furnizorul are numele unuia din listă, dar alt CUI.",
        }
      : {
          en: "The supplier is not among those in the config.",
          ro: "Furnizorul nu este printre cei din configurație.",
        };
    findings.push({ code: "unknown_supplier", message, cui: invoice.supplier.cui });
  }
  if (buyer && !sameParty(buyer, invoice.buyer ?? {})) {
    const message = {
      en: "The invoice is not made out to the buyer in the config.",
      ro: "Factura nu este emisă pe numele cumpărătorului din configurație.",
    };
    findings.push({ code: "wrong_buyer", message, buyer: invoice.buyer?.name, cui: invoice.buyer?.cui });
  }
  return findings;
}

const CUI_WEIGHTS = [7, 5, 3, 2, 1, 7, 5, 3, 2];

function checkChecksums(invoice: Invoice): Found[] {
  const findings: Found[] = [];
  for (const role of ["supplier", "buyer"] as const) {
    const party = invoice[role];
    if (party && hasWrongCui(party))
      findings.push({
        code: "invalid_cui",
        message: {
          en: `The ${role}'s CUI fails its checksum.`,
          ro: `CUI-ul ${role === "buyer" ? "cumpărătorului" : "furnizorului"} are cifra de control greșită.`,
        },
        cui: party.cui,
      });
  }
  // A domestic account number abroad has no checksum that is known here.
  const ibans = invoice.ibans
    .map(accountOf)
    .filter((account) => /^(RO|[A-Z]{2}\d\d)/.test(account) && !isValidIBAN(account));
  if (ibans.length > 0)
    findings.push({
      code: "invalid_iban",
      message: {
        en: "An IBAN on the invoice fails its checksum.",
        ro: "Un IBAN de pe factură are cifrele de control greșite.",
      },
      ibans,
    });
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

/** Romania's standard and reduced rates, newest first. The last change was Law 141/2025. */
const VAT_RATES = [
  { from: "2025-08-01", percents: [21, 11] },
  { from: "2017-01-01", percents: [19, 9, 5] },
  { from: "2016-01-01", percents: [20, 9, 5] },
  { from: "2010-07-01", percents: [24, 9, 5] },
];

function checkVatRates(invoice: Invoice): Found[] {
  const [current, previous] = VAT_RATES.filter(({ from }) => from <= invoice.issueDate);
  if (!current || !isRomanian(invoice.supplier)) return [];

  // A credit or a correction keeps the rate of the invoice that it changes.
  const looksBack = signedGross(invoice).lt(0) || invoice.typeCode === TYPE.corrected;
  const allowed = [...current.percents, ...(looksBack && previous ? previous.percents : [])];
  const odd = [...invoice.lines, ...invoice.adjustments, ...invoice.vatBreakdown].flatMap(
    ({ vatCategory, vatPercent = "0" }) => {
      const untaxed = Big(vatPercent).eq(0) && vatCategory !== "S";
      return untaxed || allowed.some((percent) => Big(vatPercent).eq(percent))
        ? []
        : `${Big(vatPercent).toFixed()}%`;
    },
  );
  if (odd.length === 0) return [];

  const { en, ro } = listed([...new Set(odd)]);
  const rates = current.percents.map((percent) => `${percent}%`).join(", ");
  return [
    {
      code: "vat_rate",
      message: {
        en: `VAT is charged at ${en}. On ${invoice.issueDate} the rates were ${rates}.`,
        ro: `TVA este calculată cu ${ro}. La ${invoice.issueDate}, cotele erau ${rates}.`,
      },
    },
  ];
}
