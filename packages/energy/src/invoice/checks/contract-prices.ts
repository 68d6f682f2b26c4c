import type { Label } from "@worthit/flow";
import Big from "big.js";
import { fold } from "../../message/language.ts";
import {
  converted,
  type Invoice,
  isCreditNote,
  type Line,
  mispriced,
  netOf,
  pricedAt,
  printed,
  sum,
} from "../fields.ts";
import { type Found, listed } from "../findings.ts";
import type { ContractPrice } from "../settings.ts";

const TOLERANCE = "0.01";

interface Remark {
  line?: number;
  text: Label;
  atStake?: Big;
}

export function checkContractPrices(
  invoice: Invoice,
  prices: ContractPrice[],
  homeCurrency: string,
): Found[] {
  if (isCreditNote(invoice) || prices.length === 0) return [];
  const above: Remark[] = [];
  const skipped: Remark[] = [];
  const uncovered: Remark[] = [];
  for (const [index, item] of invoice.lines.entries()) {
    if (Big(item.amount).lte(0)) continue;
    const line = index + 1;
    const contract = contractFor(item, prices);
    const units = contract && unitsOf(item, contract);
    if (!contract) {
      const amount = printed(item.amount);
      uncovered.push({
        line,
        atStake: Big(amount),
        text: { en: `line ${line} is ${amount}`, ro: `linia ${line} este de ${amount}` },
      });
    } else if (!units?.gt(0) || (contract.currency ?? homeCurrency) !== invoice.currency) {
      skipped.push({ line, text: { en: `line ${line}`, ro: `linia ${line}` } });
    } else {
      const charged = chargedFor(item);
      const atStake = charged.minus(units.times(contract.price));
      const [each, unit] = [charged.div(units).round(6).toFixed(), contract.unit];
      const text = {
        en: `line ${line} costs ${each} per ${unit ?? "unit"}, against ${contract.price}`,
        ro: `linia ${line} costă ${each} pe ${unit ?? "unitate"}, față de ${contract.price}`,
      };
      if (atStake.gt(TOLERANCE)) above.push({ line, atStake, text });
    }
  }
  for (const { kind, amount } of invoice.adjustments)
    if (kind === "charge" && Big(amount).gt(0))
      uncovered.push({
        atStake: Big(amount),
        text: { en: `a charge is ${printed(amount)}`, ro: `o taxă suplimentară este de ${printed(amount)}` },
      });

  const { currency } = invoice;
  return [
    ...findingOf("price_above_contract", above, ({ en, ro }, atStake) => ({
      en: `The invoice is ${atStake} ${currency} above the contract, before VAT: ${en}.`,
      ro: `Factura este cu ${atStake} ${currency} peste contract, fără TVA: ${ro}.`,
    })),
    ...findingOf("price_not_compared", skipped, ({ en, ro }) => ({
      en: `The contract's price is in another unit or currency, or the quantity is missing: ${en}.`,
      ro: `Prețul din contract este în altă unitate sau monedă, ori lipsește cantitatea: ${ro}.`,
    })),
    ...findingOf("no_contract_price", uncovered, ({ en, ro }, atStake) => ({
      en: `No contract price covers ${atStake} ${currency}, before VAT: ${en}.`,
      ro: `Niciun preț din contract nu acoperă ${atStake} ${currency}, fără TVA: ${ro}.`,
    })),
  ];
}

function findingOf(
  code: Found["code"],
  remarks: Remark[],
  say: (texts: ReturnType<typeof listed>, atStake: string) => Label,
): Found[] {
  if (remarks.length === 0) return [];
  const atStake = printed(sum(remarks.map(({ atStake = 0 }) => atStake)));
  const message = say(listed(remarks.map(({ text }) => text)), atStake);
  return [
    {
      code,
      message,
      lines: remarks.flatMap(({ line }) => line ?? []),
      ...(Big(atStake).gt(0) && { atStake }),
    },
  ];
}

/** The greater of a line's price part and its amount, so that neither a charge nor an allowance on it can hide a rise. */
function chargedFor(line: Line): Big {
  const priced = mispriced(line) ? pricedAt(line) : Big(line.amount).minus(netOf(line.adjustments));
  return priced?.gt(line.amount) ? priced : Big(line.amount);
}

/** The price whose words fit the line most fully, else one for its unit. */
function contractFor(line: Line, prices: ContractPrice[]): ContractPrice | undefined {
  const name = fold(line.name);
  return prices
    .filter((contract) => (contract.item ? name.includes(fold(contract.item)) : unitsOf(line, contract)))
    .sort((a, b) => (b.item?.length ?? 0) - (a.item?.length ?? 0))[0];
}

/** The line's quantity in the contract's unit. */
const unitsOf = ({ quantity, unit }: Line, contract: ContractPrice): Big | undefined =>
  quantity === undefined ? undefined : converted(quantity, unit, contract.unit);
