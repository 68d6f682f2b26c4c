import Big from "big.js";
import { DateTime } from "luxon";
import { z } from "zod";
import { fold } from "../message/language.ts";

const DECIMAL = 'must be a decimal with a point and no thousands marks, such as "1234.50"';
const DATE = 'must be a date such as "2026-09-30"';

export const missingOr = (message: string) => ({
  error: ({ input }: { input?: unknown }) => (input === undefined ? "is missing" : message),
});

/** Format characters, which can hide or reorder text, except the one that joins emoji. */
const INVISIBLE = /(?!\u200d\p{Extended_Pictographic})\p{Cf}/gu;

/** One line, with nothing in it that could pass for layout or that Postgres refuses. */
const oneLine = (text: string): string =>
  text
    .toWellFormed()
    .replace(INVISIBLE, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();

const Text = z.string(missingOr("must be text")).overwrite(oneLine);
export const Name = Text.min(1, "must not be empty").max(500);

/** An identifier, which JSON may hold as a number. */
export const Code = z.union([z.string(), z.int()], missingOr("must be text")).transform(String).pipe(Name);

export const Decimal = z
  .union([z.string(), z.number()], missingOr(DECIMAL))
  .transform((value) =>
    typeof value === "number" ? Big(value).toFixed() : value.trim().replace(/^\+(?!-)/, ""),
  )
  .pipe(z.string().regex(/^-?(\d{1,15}(\.\d{0,30})?|\.\d{1,30})$/, { message: DECIMAL, abort: true }));

export const Currency = Text.toUpperCase().regex(/^[A-Z]{3}$/, 'must be a currency code such as "RON"');

const TIME_AND_ZONE = /(?:[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-6]\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d)?$/i;

/** XML may add a zone to a date, and JSON a time. The day stands as written. */
const Day = z
  .string(missingOr(DATE))
  .overwrite((text) => text.trim().replace(TIME_AND_ZONE, ""))
  .refine((text) => /^\d{4}-\d\d-\d\d$/.test(text) && DateTime.fromISO(text).isValid, DATE);

export const Party = z.object(
  { name: Name.optional(), cui: Code.optional(), country: Text.toUpperCase().optional() },
  missingOr("must be an object with a name and a cui"),
);
export type Party = z.infer<typeof Party>;

const taxed = { vatCategory: Text.toUpperCase().optional(), vatPercent: Decimal.optional() };

export const Adjustment = z.object({ kind: z.enum(["allowance", "charge"]), amount: Decimal, ...taxed });
export type Adjustment = z.infer<typeof Adjustment>;

export const Line = z.object({
  name: Text.default(""),
  description: Text.optional(),
  quantity: Decimal.optional(),
  unit: Text.toUpperCase().optional(),
  /** Net of VAT, for `baseQuantity` units. */
  price: Decimal.optional(),
  baseQuantity: Decimal.refine((value) => Big(value).gt(0), "must be above zero").default("1"),
  /** The unit of `baseQuantity`, where it is not the quantity's. */
  baseUnit: Text.toUpperCase().optional().catch(undefined),
  adjustments: z.array(Adjustment).default([]),
  /** Net of VAT. */
  amount: Decimal,
  ...taxed,
});
export type Line = z.infer<typeof Line>;

export const VatShare = z.object({ base: Decimal, amount: Decimal, ...taxed });

const Totals = z
  .object({
    lines: Decimal,
    allowances: Decimal,
    charges: Decimal,
    withoutVat: Decimal,
    vat: Decimal,
    withVat: Decimal,
    prepaid: Decimal,
    rounding: Decimal,
  })
  .partial();

/** An invoice or a credit note, with every figure as printed. */
export const Invoice = z.object(
  {
    number: Code,
    typeCode: Code.default("380"),
    creditNote: z.boolean().default(false),
    issueDate: Day,
    dueDate: Day.optional(),
    period: z.object({ start: Day, end: Day }).optional(),
    currency: Currency,
    supplier: Party.extend({ name: Name }),
    buyer: Party.optional(),
    /** Who is to be paid, if not the supplier. */
    payee: Party.optional(),
    /** Most are IBANs, but any account number may stand here. */
    ibans: z.array(Code).max(100).default([]),
    /** The codes of UNTDID 4461, such as 30 for a transfer, 48 for a card and 49 for a direct debit. */
    paymentMeans: z.array(Code).optional().catch(undefined),
    /** It cites a mandate for direct debits. */
    hasMandate: z.boolean().optional().catch(undefined),
    /** What the supplier collects for others. It is in the amount payable, and in no other total. */
    forThirdParties: z.array(Decimal).optional().catch(undefined),
    /** The numbers of the invoices that this one corrects or credits. */
    corrects: z.array(Code).max(100).default([]),
    notes: z.array(Text).default([]),
    attachments: z.array(Text).default([]),
    lines: z.array(Line, missingOr("must be a list")).min(1, "must have at least one line"),
    adjustments: z.array(Adjustment).default([]),
    vatBreakdown: z.array(VatShare).max(100).default([]),
    totals: Totals.default({}),
    payable: Decimal.refine((value) => Big(value).round(2).eq(value), "must have at most two decimals"),
  },
  'must be { "xml": "…" } or the invoice\'s fields',
);
export type Invoice = z.infer<typeof Invoice>;

export const sum = (amounts: Big.BigSource[]): Big =>
  amounts.reduce<Big>((total, amount) => total.plus(amount), Big(0));

/** To two decimals as EN 16931 rounds, with a half going toward positive infinity. */
export function toCents(amount: Big): Big {
  const raised = amount.plus("0.005");
  return raised.round(2, raised.lt(0) ? Big.roundUp : Big.roundDown);
}

export const printed = (amount: Big.BigSource): string => toCents(Big(amount)).toFixed(2);

/** An account or a tax code without its spacing. */
const compact = (code: string): string => code.toUpperCase().replace(/[\s.-]/g, "");

export const accountOf = (written: string): string => compact(written).replace(/^IBAN:?/, "");

/** The prefix shows only that a company is registered for VAT, so it may come and go. */
export const cuiOf = (written: string): string => compact(written).replace(/^RO/, "").replace(/^0+/, "");

const nameOf = (written = ""): string => fold(written).replace(/[^\p{L}\p{N}]/gu, "");

/** Thirteen zeros stand for a person who gave no code, and so identify nobody. */
export const identityOf = ({ cui = "", name }: Party): string => cuiOf(cui) || nameOf(name);

/** By tax code, and by name only where a side gives none. */
export function sameParty(one: Party, other: Party): boolean {
  const [a, b] = [cuiOf(one.cui ?? ""), cuiOf(other.cui ?? "")];
  return a && b ? a === b : nameOf(one.name) !== "" && nameOf(one.name) === nameOf(other.name);
}

/** A foreign prefix outweighs the address, and a party with neither is taken to be local. */
export function isRomanian({ cui = "", country = "RO" }: Party): boolean {
  return (/^[A-Z]{2}/.exec(compact(cui))?.[0] ?? country) === "RO";
}

/** The document types that CIUS-RO allows. */
export const TYPE = {
  invoice: "380",
  creditNote: "381",
  corrected: "384",
  selfBilled: "389",
  information: "751",
} as const;

export const isCreditNote = ({ creditNote, typeCode }: Invoice): boolean =>
  creditNote || typeCode === TYPE.creditNote;

/** Positive when the buyer owes it. Whatever sign a credit note prints, it never asks for money. */
export function signed(invoice: Invoice, amount: string = invoice.payable): Big {
  return isCreditNote(invoice) ? Big(amount).abs().neg() : Big(amount);
}

/** The document's worth before any prepayment, which is what a credit can take back. */
export const signedGross = (invoice: Invoice): Big => signed(invoice, invoice.totals.withVat);

export const signedAdjustment = ({ kind, amount }: Adjustment): Big =>
  Big(amount).times(kind === "charge" ? 1 : -1);

export const netOf = (adjustments: Adjustment[]): Big => sum(adjustments.map(signedAdjustment));

const WH_IN = new Map([
  ["WHR", 1],
  ["KWH", 1e3],
  ["MWH", 1e6],
  ["GWH", 1e9],
]);

/** A quantity in another unit. Only energy can be converted. */
export function converted(quantity: Big.BigSource, unit = "", to: string | undefined): Big | undefined {
  if (!to || to === unit) return Big(quantity);
  const [from, into] = [WH_IN.get(unit), WH_IN.get(to)];
  return from && into ? Big(quantity).times(from).div(into) : undefined;
}

/** Quantity × price, if the line gives both. */
export function pricedAt({
  quantity,
  unit,
  price,
  baseQuantity,
  baseUnit,
}: Omit<Line, "amount">): Big | undefined {
  if (quantity === undefined || price === undefined) return undefined;
  return (converted(quantity, unit, baseUnit) ?? Big(quantity)).times(price).div(baseQuantity);
}

/** A line's price part and its adjustments may each be rounded. */
const LINE_TOLERANCE = "0.02";

/** What a line's amount should be, where its quantity and price do not give the amount that it has. */
export function mispriced(line: Line): Big | undefined {
  const { quantity = "0", price = "0", baseQuantity, adjustments, amount } = line;
  // Some billing systems repeat the quantity as the base, while their price is for one unit.
  const readings = Big(quantity).abs().eq(baseQuantity) ? [line, { ...line, baseQuantity: "1" }] : [line];
  // A price that is printed to four digits or more may have been rounded in its last one.
  const [whole = "", decimals = ""] = price.replace("-", "").split(".");
  const isFine =
    decimals.length >= 4 || (decimals.length >= 2 && `${whole}${decimals}`.replace(/^0+/, "").length >= 4);
  const rounding = isFine ? `0.${"0".repeat(decimals.length)}5` : "0";

  const expected = readings.map((reading) => pricedAt(reading)?.plus(netOf(adjustments)));
  const fits = readings.some((reading, nth) => {
    const slack = (pricedAt({ ...reading, price: rounding }) ?? Big(0)).abs().plus(LINE_TOLERANCE);
    return expected[nth]?.minus(amount).abs().lte(slack) ?? true;
  });
  return fits ? undefined : expected[0];
}

const COLLECTING: Record<string, "direct_debit" | "card" | undefined> = {
  48: "card",
  54: "card",
  55: "card",
  49: "direct_debit",
  59: "direct_debit",
};
const SAYS_COLLECTED =
  /debit(?:are)? direct|direct debit|se (?:va )?debit|(?:achitat|platit)a? (?:integral )?(?:cu|prin) card|paid (?:by|with) (?:credit )?card|lastschrift|abgebucht|prelevement/;

/** How the supplier gets the money with no transfer. "maybe" is for an invoice that also allows one, or only hints. */
export function collectedBy({
  paymentMeans = [],
  hasMandate,
  notes,
}: Invoice): "direct_debit" | "card" | "maybe" | undefined {
  const ways = paymentMeans.map((code) => COLLECTING[code]);
  if (ways.length > 0 && ways.every(Boolean)) return ways[0];
  return ways.some(Boolean) || hasMandate || notes.some((note) => SAYS_COLLECTED.test(fold(note)))
    ? "maybe"
    : undefined;
}
