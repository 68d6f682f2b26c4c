import Big from "big.js";
import { type Adjustment, type Invoice, printed, signedAdjustment, sum, toCents } from "../fields.ts";
import { type Found, listed } from "../findings.ts";

/** One rule of EN 16931. A figure that the invoice does not give is not compared. */
interface Rule {
  id: string;
  what: { en: string; ro: string };
  stated: string | undefined;
  expected: Big;
  /** VAT may be rounded line by line, so the standard lets these be off by less than one. */
  loose?: boolean;
}

export function checkTotals(invoice: Invoice): Found[] {
  const broken = [...documentRules(invoice), ...vatRules(invoice)].flatMap(
    ({ stated, expected, ...rule }) => {
      if (stated === undefined) return [];
      const off = toCents(Big(stated)).minus(toCents(expected)).abs();
      if (rule.loose ? off.lt(1) : off.eq(0)) return [];
      return {
        id: rule.id,
        off,
        text: {
          en: `${rule.what.en} is ${printed(stated)}, but works out at ${printed(expected)} (${rule.id})`,
          ro: `${rule.what.ro} este ${printed(stated)}, dar din calcul iese ${printed(expected)} (${rule.id})`,
        },
      };
    },
  );
  if (broken.length === 0) return [];
  const { en, ro } = listed(broken.map(({ text }) => text));
  return [
    {
      code: "totals_mismatch",
      message: { en: `The totals do not add up: ${en}.`, ro: `Totalurile nu se potrivesc: ${ro}.` },
      rules: [...new Set(broken.map(({ id }) => id))],
      // One wrong figure often breaks two rules, so the differences are not added.
      atStake: printed(broken.reduce((most, { off }) => (off.gt(most) ? off : most), Big(0))),
    },
  ];
}

/** Each total is worked out from the printed ones before it, so that a fault shows where it is. */
function documentRules(invoice: Invoice): Rule[] {
  const { totals, payable } = invoice;
  const rules: Rule[] = [];
  function figure(id: string, what: Rule["what"], stated: string | undefined, expected: Big): Big {
    rules.push({ id, what, stated, expected });
    return Big(stated ?? expected);
  }
  const adjusted = (kind: Adjustment["kind"]): Big =>
    sumOf(invoice.adjustments.filter((one) => one.kind === kind));

  const lines = figure(
    "BR-CO-10",
    { en: "the sum of the lines", ro: "suma liniilor" },
    totals.lines,
    sumOf(invoice.lines),
  );
  const allowances = figure(
    "BR-CO-11",
    { en: "the sum of allowances", ro: "suma reducerilor" },
    totals.allowances,
    adjusted("allowance"),
  );
  const charges = figure(
    "BR-CO-12",
    { en: "the sum of charges", ro: "suma taxelor suplimentare" },
    totals.charges,
    adjusted("charge"),
  );
  const net = figure(
    "BR-CO-13",
    { en: "the total without VAT", ro: "totalul fără TVA" },
    totals.withoutVat,
    lines.minus(allowances).plus(charges),
  );
  const vat = figure(
    "BR-CO-14",
    { en: "the VAT total", ro: "totalul TVA" },
    totals.vat,
    expectedVat(invoice),
  );
  const gross = figure(
    "BR-CO-15",
    { en: "the total with VAT", ro: "totalul cu TVA" },
    totals.withVat,
    net.plus(vat),
  );
  figure(
    "BR-CO-16",
    { en: "the amount payable", ro: "suma de plată" },
    payable,
    gross
      .minus(totals.prepaid ?? 0)
      .plus(totals.rounding ?? 0)
      .plus(sum(invoice.forThirdParties ?? [])),
  );
  return rules;
}

const sumOf = (items: { amount: string }[]): Big => sum(items.map(({ amount }) => amount));

const vatOn = (base: Big.BigSource, percent = "0"): Big => Big(base).times(percent).div(100);

function expectedVat({ vatBreakdown, totals, ...invoice }: Invoice): Big {
  if (vatBreakdown.length > 0) return sumOf(vatBreakdown);
  const fromRates = toCents(
    sum(taxedItems(invoice).map(({ amount, vatPercent }) => vatOn(amount, vatPercent))),
  );
  if (totals.vat === undefined) return fromRates;
  // With no breakdown to add up, the stated VAT stands, unless the lines' own rates plainly contradict it.
  const rated = invoice.lines.every(({ vatPercent }) => vatPercent !== undefined);
  return rated && fromRates.minus(totals.vat).abs().gte(1) ? fromRates : Big(totals.vat);
}

type Taxed = Pick<Adjustment, "amount" | "vatCategory" | "vatPercent">;

function taxedItems({ lines, adjustments }: Pick<Invoice, "lines" | "adjustments">): Taxed[] {
  return [...lines, ...adjustments.map((one) => ({ ...one, amount: signedAdjustment(one).toFixed() }))];
}

const rateOf = ({ vatPercent = "0" }: Taxed): string => Big(vatPercent).toFixed();

function vatRules(invoice: Invoice): Rule[] {
  const { vatBreakdown } = invoice;
  const amounts = vatBreakdown.map((part) => ({
    id: "BR-CO-17",
    what: { en: `the VAT at ${rateOf(part)}%`, ro: `TVA la ${rateOf(part)}%` },
    stated: part.amount,
    expected: vatOn(part.base, part.vatPercent),
    loose: true,
  }));
  if (vatBreakdown.length === 0 || invoice.lines.every(({ vatPercent }) => vatPercent === undefined))
    return amounts;

  const bases = new Map<string, Big>(vatBreakdown.map((part) => [rateOf(part), Big(0)]));
  for (const item of taxedItems(invoice))
    bases.set(rateOf(item), Big(item.amount).plus(bases.get(rateOf(item)) ?? 0));
  const byRate = [...bases].map(([rate, expected]) => ({
    id: "BR-S-08",
    what: { en: `the base at ${rate}%`, ro: `baza la ${rate}%` },
    stated: sum(vatBreakdown.filter((part) => rateOf(part) === rate).map(({ base }) => base)).toFixed(),
    expected,
    loose: true,
  }));
  return [...amounts, ...byRate];
}
