import { isObject } from "@worthit/flow";
import Big from "big.js";
import { z } from "zod";
import { fold } from "../message/language.ts";
import {
  Adjustment,
  Code,
  Decimal,
  Invoice,
  Line,
  missingOr,
  Name,
  netOf,
  Party,
  pricedAt,
  printed,
  TYPE,
  VatShare,
} from "./fields.ts";
import { readInvoice } from "./formats/read.ts";
import { parseXml, UnreadableInvoice } from "./formats/xml.ts";

const TYPE_NAMES = {
  [TYPE.invoice]: ["invoice", "factura"],
  [TYPE.creditNote]: ["creditnote", "credit", "creditmemo", "notadecredit", "storno"],
  [TYPE.corrected]: ["corrected", "correctedinvoice"],
  [TYPE.selfBilled]: ["selfbilled", "selfbilledinvoice", "autofactura"],
  [TYPE.information]: ["information"],
};

function typeCodeOf(written: string): string | undefined {
  const name = fold(written).replace(/[ _-]/g, "");
  return Object.entries(TYPE_NAMES).find(([code, names]) => code === name || names.includes(name))?.[0];
}

const UNKNOWN_TYPE = `must be "invoice", "credit_note" or one of ${Object.values(TYPE).join(", ")}`;
const Type = Code.transform(typeCodeOf).pipe(z.string(UNKNOWN_TYPE));

const rated = { vatRate: Decimal.optional() };

/** No country's rate is under 1%, so a smaller one is a fraction. */
function withPercent<Taxed extends { vatRate?: string; vatPercent?: string }>(
  { vatRate, ...taxed }: Taxed,
  context: z.RefinementCtx,
): Omit<Taxed, "vatRate"> {
  if (vatRate === undefined) return taxed;
  const percent = Big(vatRate).times(Big(vatRate).lt(1) ? 100 : 1);
  if (!percent.eq(taxed.vatPercent ?? percent)) return refuse(context, "vatRate", "differs from vatPercent");
  return { ...taxed, vatPercent: percent.toFixed() };
}

const SentLine = Line.extend({ amount: Decimal.optional(), ...rated })
  .transform(withPercent)
  .transform((line, context): Line => {
    const worked = pricedAt(line)?.plus(netOf(line.adjustments));
    const amount = line.amount ?? (worked && printed(worked));
    if (amount === undefined) return refuse(context, "amount", "is missing: give it, or quantity and price");
    return { ...line, amount };
  });

const Accounts = z.union([Code, z.array(Code).max(100)], "must be an account, or a list of up to 100");
const accounts = { iban: Accounts.optional(), ibans: Accounts.optional() };

const Supplier = z.union(
  [Party.extend({ name: Name, ...accounts }), Name.transform((name) => ({ name }))],
  missingOr("must be a name, or an object with a name and any of cui, iban and ibans, each as text"),
);

type Banked = Party & { iban?: string | string[]; ibans?: string | string[] };

const accountsOf = ({ iban = [], ibans = [] }: Banked = {}): string[] => [iban, ibans].flat();
const partyOf = <Sent extends Banked>({ iban: _, ibans: __, ...party }: Sent) => party;

/** An invoice's fields as a platform may write them. */
const SentInvoice = Invoice.extend({
  type: Type.optional(),
  kind: Type.optional(),
  supplier: Supplier,
  payee: Party.extend(accounts).optional(),
  ...accounts,
  lines: z.array(SentLine, missingOr("must be a list")).min(1, "must have at least one line"),
  adjustments: z.array(Adjustment.extend(rated).transform(withPercent)).default([]),
  vatBreakdown: z.array(VatShare.extend(rated).transform(withPercent)).max(100).default([]),
}).transform(({ type, kind, iban, ibans, supplier, payee, ...invoice }, context): Invoice => {
  // Every document can loosely be called an invoice, so a narrower type wins over that one.
  const codes = [typeCodeOf(invoice.typeCode) ?? invoice.typeCode, type, kind];
  const [typeCode = TYPE.invoice, other] = new Set(codes.filter((code) => code && code !== TYPE.invoice));
  if (other)
    return refuse(context, kind ? "kind" : "type", `says ${other}, but another field says ${typeCode}`);
  return {
    ...invoice,
    typeCode,
    supplier: partyOf(supplier),
    ...(payee && { payee: partyOf(payee) }),
    ibans: [...new Set([{ iban, ibans }, supplier, payee].flatMap((party) => accountsOf(party)))],
  };
});

const Structured = z.preprocess((data: unknown, context) => {
  if (typeof data !== "object" || data === null || !("xml" in data)) return data;
  try {
    if (typeof data.xml !== "string") throw new UnreadableInvoice("must be the UBL or CII document, as text");
    return readInvoice(parseXml(data.xml.trimStart()));
  } catch (error) {
    if (!(error instanceof UnreadableInvoice)) throw error;
    context.addIssue({ code: "custom", path: ["xml"], message: error.message });
    return z.NEVER;
  }
}, SentInvoice);

/** The invoice is in the event's files: a PDF, or the images of its pages. */
const FromFile = z.object({ fromFile: z.literal(true) });

export const INVOICE_FORMS = [Structured, FromFile] as const;

/** `{ xml }`, the invoice's fields or `{ fromFile: true }`. XML is read here, so that one that cannot be read opens no case. */
export const InvoiceData = z.unknown().transform((sent, context): InvoiceData => {
  // A union would only say that neither form fits, and not which field is wrong.
  const { data, error } = (isObject(sent) && sent.fromFile === true ? FromFile : Structured).safeParse(sent);
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
  return data ?? z.NEVER;
});
export type InvoiceData = Invoice | z.infer<typeof FromFile>;

// Unknown fields are ignored, so each plain spelling of one that decides about money is read here.

function refuse(context: z.RefinementCtx, field: string, message: string): never {
  context.addIssue({ code: "custom", path: [field], message });
  return z.NEVER;
}
