// worthit never works out a bill. It shows the platform's own sum, and only where the figures at hand give exactly that.

import Big from "big.js";
import type { Community, Statement } from "./data.ts";
import { fold } from "./language.ts";

export const lei = new Intl.NumberFormat("ro-RO", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const kwh = new Intl.NumberFormat("ro-RO", { maximumFractionDigits: 3 });
const perKwh = new Intl.NumberFormat("ro-RO", { minimumFractionDigits: 2, maximumFractionDigits: 8 });

/** The lines of a statement, with the words by which a community's price for each is known. */
const LINES = [
  {
    of: "received",
    sign: 1,
    name: "Energie primită din comunitate",
    words: /primit|(?:din|de la|in) comunitat|receiv|from (?:the )?community|partajat|shared/,
  },
  { of: "grid", sign: 1, name: "Energie luată din rețea", words: /retea|furnizor|grid/ },
  {
    of: "given",
    sign: -1,
    name: "Energie dată comunității",
    words: /\b(?:dat|cedat|livrat|injectat|vandut)a?\b|surplus|given|export|sold|feed/,
  },
] as const;

type Priced = { name: string; sign: number; quantity: Big; price: Big; amount: Big };

/** Quantity × price for each line, and their sum, in Romanian. Nothing unless one set of prices gives the amount due. */
export function calculationOf(
  statement: Statement | undefined,
  { prices = [] }: Community = {},
): string | undefined {
  if (statement?.amountDue === undefined) return undefined;
  const due = Big(statement.amountDue);
  let sets: Priced[][] = [[]];
  for (const { of, sign, name, words } of LINES) {
    const quantity = Big(statement[`${of}Kwh`] ?? 0);
    if (quantity.eq(0)) continue;
    const listed = prices.filter(({ name, unit = "kwh" }) => /kwh/i.test(unit) && words.test(fold(name)));
    const own = statement[`${of}Price`];
    const candidates = new Set(
      (own === undefined ? listed.map(({ price }) => price) : [own]).map((price) =>
        Big(price).abs().toFixed(),
      ),
    );
    sets = sets.flatMap((set) =>
      [...candidates].map((price) => [
        ...set,
        { name, sign, quantity, price: Big(price), amount: quantity.times(price) },
      ]),
    );
  }

  const totalOf = (set: Priced[], digits: number): Big =>
    set.reduce((total, { sign, amount }) => total.plus(amount.round(digits).times(sign)), Big(0));
  // A platform rounds either each line or only the total.
  const [set, rival] = sets.filter(
    (set) => set.length > 0 && (totalOf(set, 2).eq(due) || totalOf(set, 20).round(2).eq(due)),
  );
  if (!set || rival) return undefined;

  const product = ({ quantity, price }: Priced, unit = ""): string =>
    `${kwh.format(quantity.toNumber())}${unit} × ${perKwh.format(price.toNumber())}`;
  const terms = set.map((line) => `${line.sign < 0 ? "−" : "+"} ${product(line)}`).join(" ");
  return [
    ...set.map(
      (line) =>
        `${line.name}: ${product(line, " kWh")} lei = ${lei.format(line.amount.round(2).toNumber())} lei${line.sign < 0 ? ", care se scad" : ""}`,
    ),
    `În total: ${terms.replace(/^\+ /, "")} = ${lei.format(due.toNumber())} lei`,
  ].join("\n");
}

const SAID_PRODUCED =
  /(?<!\bnu (?:am |au )?)\b(?:produs|productie|productia|generat)\b[^\d.!?]{0,30}(\d{1,3}(?:\.\d{3})+|\d{1,6})(?:,(\d{1,3}))? ?(?:de )?kwh?\b/;

/** Where the energy went that was produced and not given. The figure is the statement's, or else the member's own. */
export function productionOf({ producedKwh, givenKwh }: Statement, text: string): string | undefined {
  const [, whole, fraction = "0"] = SAID_PRODUCED.exec(fold(text)) ?? [];
  const figure = producedKwh ?? (whole && `${whole.replaceAll(".", "")}.${fraction}`);
  if (!figure || givenKwh === undefined || Big(figure).lte(givenKwh)) return undefined;
  const [produced, given, rest] = [figure, givenKwh, Big(figure).minus(givenKwh)].map(
    (amount) => `${kwh.format(Number(amount))} kWh`,
  );
  return producedKwh === undefined
    ? `Ne scrieți că ați produs ${produced}. În comunitate au ajuns ${given}. Diferența de ${rest} este, de regulă, energia consumată pe loc, care nu trece prin contor și pe care nu o plătiți.`
    : `Din producția de ${produced}, în comunitate au ajuns ${given}. Diferența de ${rest} a rămas la dumneavoastră, de regulă consumată pe loc, și nu o plătiți.`;
}
