import Big from "big.js";
import { fold } from "../../message/language.ts";
import { type Invoice, isCreditNote, type Line, pricedAt, printed, sum } from "../fields.ts";
import { type InvoiceFinding, listed } from "../findings.ts";
import type { ContractPrice } from "../settings.ts";

const WH_IN = new Map([
  ["WHR", 1],
  ["KWH", 1e3],
  ["MWH", 1e6],
  ["GWH", 1e9],
]);
const TOLERANCE = "0.01";

export function checkContractPrices(
  invoice: Invoice,
  prices: ContractPrice[],
  homeCurrency: string,
): InvoiceFinding[] {
  if (isCreditNote(invoice)) return [];
  const above: { excess: Big; text: string }[] = [];
  const skipped: string[] = [];

  for (const [index, line] of invoice.lines.entries()) {
    const contract = contractFor(line, prices);
    if (!contract || Big(line.amount).lte(0)) continue;
    const units = unitsOf(line, contract);
    if (!units?.gt(0) || (contract.currency ?? homeCurrency) !== invoice.currency) {
      skipped.push(`line ${index + 1}`);
      continue;
    }
    // The amount counts as well as the price, or a charge on the line could hide a rise.
    const priced = pricedAt(line);
    const charged = priced?.gt(line.amount) ? priced : Big(line.amount);
    const excess = charged.minus(units.times(contract.price));
    const each = `${charged.div(units).round(6).toFixed()} per ${contract.unit ?? "unit"}`;
    if (excess.gt(TOLERANCE))
      above.push({ excess, text: `line ${index + 1} costs ${each}, against ${contract.price}` });
  }

  const findings: InvoiceFinding[] = [];
  if (above.length > 0) {
    const atStake = printed(sum(above.map(({ excess }) => excess)));
    const message = `The invoice is ${atStake} ${invoice.currency} above the contract, before VAT: ${listed(above.map(({ text }) => text))}.`;
    findings.push({ code: "price_above_contract", message, atStake });
  }
  if (skipped.length > 0) {
    const message = `The contract's price is in another unit or currency, or the quantity is missing: ${listed(skipped)}.`;
    findings.push({ code: "price_not_compared", message });
  }
  return findings;
}

/** The price whose words fit the line most fully, else one for its unit. */
function contractFor(line: Line, prices: ContractPrice[]): ContractPrice | undefined {
  const name = fold(line.name);
  return prices
    .filter((contract) => (contract.item ? name.includes(fold(contract.item)) : unitsOf(line, contract)))
    .sort((a, b) => (b.item?.length ?? 0) - (a.item?.length ?? 0))[0];
}

/** The line's quantity in the contract's unit. */
function unitsOf({ quantity, unit = "" }: Line, contract: ContractPrice): Big | undefined {
  if (quantity === undefined) return undefined;
  if (!contract.unit || contract.unit === unit) return Big(quantity);
  const [from, to] = [WH_IN.get(unit), WH_IN.get(contract.unit)];
  return from && to ? Big(quantity).times(from).div(to) : undefined;
}
