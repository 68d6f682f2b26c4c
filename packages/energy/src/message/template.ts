import type { FlowEvent } from "@worthit/flow";
import { DateTime } from "luxon";
import { calculationOf, kwh, lei, productionOf } from "./calculation.ts";
import type { Community, Member, MessageData, Statement } from "./data.ts";
import { type Detected, fold, oneOf, phrases } from "./language.ts";

const list = new Intl.ListFormat("ro");
const monthName = new Intl.DateTimeFormat("ro-RO", { month: "long", year: "numeric", timeZone: "UTC" });

const WHY_A_PRODUCER_PAYS =
  "Puteți avea de plată chiar dacă produceți energie, pentru că producția și consumul nu au loc mereu în " +
  "același timp. Ce consumați pe loc nu ajunge în comunitate, iar când produceți mai puțin decât vă trebuie, " +
  "de exemplu seara, luați energie din comunitate sau din rețea. Energia dată este socotită doar la prețul " +
  "energiei, pe când cea luată din rețea include și tarifele de rețea, și taxele. De aceea, un kWh dat nu " +
  "acoperă un kWh luat din rețea.";

const WHY_A_CONSUMER_PAYS =
  "Pentru energia luată din rețea se plătesc, pe lângă prețul energiei, tarifele de rețea și taxele.";

/** The template's text, or why it does not fit the message. */
export type Template = { text: string } | { unfit: string };

export function templateFor(
  event: FlowEvent<MessageData>,
  detected: Detected,
  timeZone: string,
  community?: Community,
): Template {
  const { text, member } = event.data;
  if (!member?.statement) return { unfit: "there is no statement" };
  if (event.data.attachments?.length) return { unfit: "the message has an attachment" };
  if (detected.language !== "ro" || !detected.sure) return { unfit: "the message may not be in Romanian" };
  if (isAboutAnotherMonth(text, member.statement.month, event.receivedAt, timeZone)) {
    return { unfit: "the message points to another month" };
  }
  const explanation = explainStatement(member, text, community);
  return explanation ? { text: explanation } : { unfit: "the statement's figures do not bear it out" };
}

/** The statement in Romanian, or nothing when its figures do not bear the explanation out. */
export function explainStatement(
  { role, statement }: Member,
  text = "",
  community?: Community,
): string | undefined {
  if (statement?.amountDue === undefined) return undefined;
  const dueLei = Number(statement.amountDue);
  const energy = energyOf(statement);
  const owes = dueLei > 0;

  // A fraction of a ban would print as another amount, and both explanations rest on energy from the grid.
  if (!isWholeBani(dueLei) || !energy || (owes && !(Number(statement.gridKwh) > 0))) return undefined;

  const produces = Number(statement.givenKwh) > 0 || /^(prosum|produc)/i.test(role ?? "");
  const why = produces ? WHY_A_PRODUCER_PAYS : WHY_A_CONSUMER_PAYS;
  const figures = `${titleOf(statement)} ${balanceOf(dueLei)}. ${energy}`;
  const parts = [
    "Bună ziua,",
    figures,
    calculationOf(statement, community),
    productionOf(statement, text),
    owes && why,
  ];
  return parts.filter(Boolean).join("\n\n");
}

const isWholeBani = (amountLei: number): boolean =>
  amountLei === 0 || Math.abs(Number(amountLei.toFixed(2)) / amountLei - 1) < 1e-14;

function titleOf({ month }: Statement): string {
  if (!month) return "În decontul dumneavoastră,";
  return `În decontul pentru ${monthName.format(new Date(month))},`;
}

function balanceOf(dueLei: number): string {
  if (dueLei > 0) return `suma de plată este de ${lei.format(dueLei)} lei`;
  if (dueLei < 0)
    return `suma este negativă (${lei.format(dueLei)} lei), deci nu aveți nimic de plată pe acest decont`;
  return "suma de plată este de 0,00 lei";
}

function energyOf({ givenKwh, receivedKwh, gridKwh }: Statement): string | undefined {
  const figures = [
    ["ați dat comunității", givenKwh],
    ["ați primit din comunitate", receivedKwh],
    ["ați luat din rețea", gridKwh],
  ] as const;
  const clauses = figures.flatMap(([did, amount]) =>
    amount === undefined ? [] : [`${did} ${kwh.format(Math.abs(Number(amount)))} kWh`],
  );
  return clauses.length > 0 ? `În luna decontată ${list.format(clauses)}.` : undefined;
}

// Romanian only, like the template. A wrong "yes" costs one model call; a wrong "no" answers the wrong question.

const YEAR = String.raw`20\d\d`;
const MONTH = "0?[1-9]|1[0-2]";
const NO_UNIT = String.raw`(?![.,]\d| ?(?:de )?(?:kwh?|lei|ron)\b)`;

/** "Mai" is also "more" and "still". It is May before a year or a stop, or after a preposition. */
const MAY = [
  `mai(?= ?(?:${YEAR}|[.,;:!?)/-]|$))`,
  `(?<=(?:\\b${oneOf("luna lunii lui pe din in pentru pt de la decontul factura")}|\\d) )mai` +
    `(?! ${oneOf("mult[aei]? putin[aei]? mar[ei] mic[ai]? scump[ae]? ieftin[ae]? bine sus jos devreme tarziu")}\\b)`,
];

const NAMES = [
  ["ian(?:uarie)?"],
  ["febr?(?:uarie)?"],
  ["mart?", "martie"],
  ["apr(?:ilie)?"],
  MAY,
  ["iun(?:ie)?"],
  ["iul(?:ie)?"],
  ["aug(?:ust)?"],
  ["sept?(?:em[bv]rie)?"],
  ["oct(?:om[bv]rie)?"],
  // Alone, "noi" is "we".
  ["noi?em[bv]rie", "nov", `noi(?=\\.? ${YEAR})`],
  ["dec(?:em[bv]rie)?"],
].map((spellings) => phrases(spellings));

const NUMBERED = phrases(
  [
    `(${MONTH})[./-]${YEAR}`,
    `${YEAR}[./-](${MONTH})`,
    `(${MONTH})/2\\d(?![./]\\d)`,
    `\\d\\d?[./](${MONTH})[./]2\\d`,
    `lun(?:a|ii) (?:a )?(${MONTH})${NO_UNIT}`,
  ],
  "g",
);
const YEARS = phrases([`${YEAR}${NO_UNIT}`], "g");

const LAST_MONTH = phrases([`lun(?:a|ii) ${oneOf("trecut[ae] precedent[ae] anterioar[ae]")}`, "acum o luna"]);
const COMPARISON = phrases([
  "decat",
  "fata de",
  "ca (?:in |pe )?luna",
  "compar[a-z]{0,6}",
  "luna (?:asta|aceasta)",
]);
const OTHER_PERIOD = phrases([
  "lun(?:a|ii) (?:viitoare|urmatoare|dinainte|de dinainte|cealalta)|(?:alta|cealalta) luna|lunile|lunilor",
  `(?:\\d\\d?|${oneOf("doua trei patru cinci sase sapte opt noua zece cateva ultimele alte multe")}) (?:de )?luni`,
  "anul|anului|anual[a]?|acum un an|trimestru[a-z]{0,3}",
  `${oneOf("vara iarna toamna primavara")} (?:trecuta|asta)|asta ${oneOf("vara iarna toamna primavara")}`,
  `${oneOf("factura facturile decontul")} ${oneOf("trecut[ae]? precedent[ae]? anterior anterioar[ae] vech[ei]")}`,
]);

/**
 * Whether the text points to any period but the statement's `month` ("2026-09"), which may be unknown.
 * "Luna asta" is taken to mean the statement at hand.
 */
export function isAboutAnotherMonth(
  text: string,
  month: string | undefined,
  receivedAt: Date,
  timeZone: string,
): boolean {
  const folded = fold(text).trim();
  const [ownYear, ownMonth] = month?.split("-").map(Number) ?? [];
  const months = monthsIn(folded);
  const years = (folded.match(YEARS) ?? []).map(Number);

  if (months.some((named) => named !== ownMonth) || years.some((named) => named !== ownYear)) return true;
  if (OTHER_PERIOD.test(folded)) return true;
  if (!LAST_MONTH.test(folded)) return false;

  const lastMonth = DateTime.fromJSDate(receivedAt, { zone: timeZone }).minus({ months: 1 });
  return lastMonth.year !== ownYear || lastMonth.month !== ownMonth || COMPARISON.test(folded);
}

function monthsIn(folded: string): number[] {
  const named = NAMES.flatMap((name, index) => (name.test(folded) ? [index + 1] : []));
  const numbered = [...folded.matchAll(NUMBERED)].map((match) => Number(match.slice(1).find(Boolean)));
  return [...named, ...numbered];
}
