import { DateTime } from "luxon";
import { fold, oneOf, phrases } from "./fold.ts";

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
