import type { Finding, Json, Label, OfficeLanguage } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";

/** Each finding's code, and whether it keeps the invoice from being proposed as an ordinary payment. */
const HOLDS = {
  totals_mismatch: true,
  line_mismatch: false,
  vat_rate: false,
  invalid_cui: false,
  invalid_iban: true,
  unknown_supplier: true,
  iban_changed: true,
  iban_unconfirmed: true,
  other_payee: true,
  wrong_buyer: true,
  price_above_contract: false,
  price_not_compared: false,
  unusual_type: true,
  negative_credit_note: true,
  duplicate: true,
  possible_duplicate: true,
  rejected_before: true,
  corrected_invoice: true,
  superseded: true,
  credit_above_original: true,
  unusual_text: true,
  maybe_collected: true,
  no_contract_price: false,
  unusual_quantity: false,
  model_read: false,
} as const;

/** The message may go to a provider, so accounts and tax codes belong in the evidence beside it. */
export interface InvoiceFinding extends Finding {
  code: keyof typeof HOLDS;
  /** The money in question, in the invoice's currency. */
  atStake?: string;
}

/** A finding as a check makes it, before its language is chosen. */
export interface Found {
  code: InvoiceFinding["code"];
  message: Label;
  atStake?: string;
  [evidence: string]: Json | undefined;
}

export const worded = (found: Found[], language: OfficeLanguage): InvoiceFinding[] =>
  found.map((finding) => ({ ...finding, message: said(finding.message, language) }));

export const holdsOf = (findings: InvoiceFinding[]): string[] => [
  ...new Set(findings.map(({ code }) => code).filter((code) => HOLDS[code])),
];

/** A second delivery of the very same invoice, about which there is nothing to explain or to pay. */
export const isRepeat = (findings: Found[]): boolean =>
  findings.some(({ code, copy }) => code === "duplicate" && copy === "repeat");

const MAX_LISTED = 5;

export function listed(items: Label[]): Record<OfficeLanguage, string> {
  const rest = items.length - MAX_LISTED;
  const all = [
    ...items.slice(0, MAX_LISTED),
    ...(rest > 0 ? [{ en: `and ${rest} more`, ro: `și încă ${rest}` }] : []),
  ];
  const joined = (language: OfficeLanguage): string =>
    all.map((item) => inLanguage(item, language)).join("; ");
  return { en: joined("en"), ro: joined("ro") };
}

/** What an inbox item's title calls each finding in Romanian. In English it is the code's own words. */
export const ROMANIAN_NAMES: Record<InvoiceFinding["code"], string> = {
  totals_mismatch: "totaluri greșite",
  line_mismatch: "linie greșită",
  vat_rate: "cotă de TVA",
  invalid_cui: "CUI nevalid",
  invalid_iban: "IBAN nevalid",
  unknown_supplier: "furnizor necunoscut",
  iban_changed: "IBAN schimbat",
  iban_unconfirmed: "IBAN neconfirmat",
  other_payee: "alt beneficiar",
  wrong_buyer: "alt cumpărător",
  price_above_contract: "preț peste contract",
  price_not_compared: "preț necomparat",
  unusual_type: "tip neobișnuit",
  negative_credit_note: "notă de credit negativă",
  duplicate: "duplicat",
  possible_duplicate: "posibil duplicat",
  rejected_before: "respinsă anterior",
  corrected_invoice: "factură corectată",
  superseded: "înlocuită",
  credit_above_original: "storno peste original",
  unusual_text: "text neobișnuit",
  maybe_collected: "poate fi deja încasată",
  no_contract_price: "fără preț în contract",
  unusual_quantity: "cantitate neobișnuită",
  model_read: "citită de un model",
};

const FIGURE = /(?<![\w".,/-])(?:(\d{4})-(\d\d)-(\d\d)|(-?\d+)\.(\d+))(?![\w"/-]|[.,]\d)/g;

/** Our own sentence in a language. In Romanian its amounts get a decimal comma, and its dates begin with the day. */
export const said = (label: Label, language: OfficeLanguage): string =>
  typeof label === "string" || language === "en"
    ? inLanguage(label, language)
    : label.ro.replace(FIGURE, (_, year, month, day, whole, fraction) =>
        year ? `${day}.${month}.${year}` : `${whole},${fraction}`,
      );
