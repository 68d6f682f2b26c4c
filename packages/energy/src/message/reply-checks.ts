import type { Finding, Label, OfficeLanguage } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";
import Big from "big.js";
import { ENDING, fold, foldWords, oneOf, phrases } from "./language.ts";
import { PLACEHOLDER } from "./mask.ts";
import type { ModelInput } from "./model-input.ts";

const NUMBER_WORD = oneOf(`
  doi doua trei patru cinci sase sapte opt noua zece [a-z]{2,5}sprezece [a-z]{3,5}zeci suta sute mie mii
  two three four five six seven eight nine ten eleven twelve [a-z]{3,5}teen
  (?:twen|thir|for|fif|six|seven|eigh|nine)ty hundred thousand
  [a-z]{0,20}(?:tiz|husz|harminc|negyven|otven|hatvan|hetven|nyolcvan|kilencven|szaz|ezer)`);

/** An amount in words would slip past the comparison of digits. */
const SPELLED_AMOUNT = phrases([`${NUMBER_WORD} (?:de )?${oneOf("lei lej lejt ron euro kwh")}`], "g");

/** Finds whatever should keep a model's reply from going out before a person has read it. */
export function checkReply(reply: string, shown: ModelInput, language: OfficeLanguage = "en"): Finding[] {
  const findings: Finding[] = [];
  const add = (code: string, message: Label, evidence?: object): unknown =>
    findings.push({ code, message: inLanguage(message, language), ...evidence });
  if (reply.trim() === "") add("empty_reply", { en: "The reply is empty.", ro: "Răspunsul este gol." });

  const numbers = inventedNumbers(reply.replace(EMERGENCY_NUMBER, ""), shown);
  if (numbers.length > 0) {
    const listed = numbers.join("; ");
    const message = {
      en: `The reply has numbers that Claude was not given: ${listed}.`,
      ro: `Răspunsul are numere pe care Claude nu le-a primit: ${listed}.`,
    };
    add("unknown_number", message, { numbers });
  }
  const promise = PROMISE.exec(withoutOwnAnswers(foldWords(reply), shown))?.[0];
  if (promise)
    add("money_promised", {
      en: `The reply may promise money: "${promise}".`,
      ro: `Răspunsul ar putea promite bani: „${promise}”.`,
    });
  const placeholder = PLACEHOLDER.exec(reply)?.[0];
  if (placeholder)
    add("placeholder", {
      en: `The reply repeats the mask ${placeholder}.`,
      ro: `Răspunsul repetă masca ${placeholder}.`,
    });
  return findings;
}

/** 112 as a number to call, and not as an amount or a part of one. */
const EMERGENCY_NUMBER =
  /(?<=(?:sun[aăe]|apel|urgen|call|dial|ring|phone|emergency|h[ií]v|seg[eé]ly)[^.!?\d]{0,50})112(?![.,]?\d| ?(?:de )?(?:lei|lej|ron|eur|kwh|%))/gi;

/** Takes out each whole sentence of the community's own answers, since the community has decided what those promise. */
function withoutOwnAnswers(folded: string, { community }: ModelInput): string {
  const sentences = (community?.answers ?? []).flatMap(({ answer }) =>
    foldWords(answer).split(/[.!?] (?!\d)/),
  );
  return sentences
    .filter((sentence) => PROMISE.test(sentence))
    .reduce((rest, sentence) => rest.replaceAll(sentence, ". "), folded);
}

function inventedNumbers(
  reply: string,
  { message, member, thread = [], community = {} }: ModelInput,
): string[] {
  const statements = [member.statement ?? {}, ...(member.earlierStatements ?? [])];
  const amounts = statements.flatMap(({ month: _, ...figures }) =>
    Object.values(figures).flatMap((figure) => figure ?? []),
  );
  // Written as "09.2026", a month reads as one decimal.
  const dates = statements.flatMap(({ month }) =>
    month ? [...month.split("-"), month.split("-").reverse().join(".")] : [],
  );
  const { name, contact, prices = [], answers = [] } = community;
  const given = [
    ...[message, ...thread].map(({ text }) => text),
    member.calculation,
    name,
    contact,
    ...prices.flatMap((price) => [price.name, price.unit]),
    ...answers.flatMap(({ question, answer }) => [question, answer]),
  ].join("\n");
  const figures = [...amounts, ...dates, ...prices.map(({ price }) => price)];
  const spelled = [...new Set(fold(reply).match(SPELLED_AMOUNT))].filter(
    (amount) => !fold(given).includes(amount),
  );
  return [...unknownNumbers(reply, given, figures), ...spelled];
}

/** A few words of the same clause. */
const THEN = "(?:[a-z0-9]{1,20} (?:[.,] \\d{1,3} )?){0,4}";

const romanianMoney = oneOf(
  `bani banii suma diferenta lei ron reducerea? discount(?:ul)? bonus(?:ul)? credit(?:ul)? compensati[ae]`,
);
const englishMoney = oneOf("money lei ron amount difference credit discount compensation payment");

// Talk of a refund is caught even when it is a refusal: that is a person's decision as well.
const PROMISE = phrases([
  `${oneOf("ramburs restitu return(?:am|a|at|are|ez|eaza) despagub storn scuti")}${ENDING}`,
  `(?:bani[i]?|lei|suma|diferenta) inapoi|inapoi ${romanianMoney}`,
  `(?:vom|voi|o sa) ${THEN}${oneOf("vira plati credita compensa anula reduce scade corecta recalcula deduce")}m?`,
  `(?:veti primi|o sa primiti|vei primi|vom (?:acorda|oferi|trimite|transfera|da)) ${THEN}${romanianMoney}`,
  `va ${oneOf("acordam oferim trimitem transferam dam datoram")} ${THEN}${romanianMoney}`,
  oneOf("viram creditam anulam corectam recalculam"),
  `(?:va fi|vor fi|a fost|am|se va|se vor) ${oneOf("virat? anulat? corectat? recalculat? redus")}[ae]?`,
  `(?:va fi|vor fi|se va|se vor) ${oneOf("creditat? compensat? scazut scade dedus")}[ae]?`,
  `(?:veti fi|vei fi|ati fost|ai fost|o sa fiti|cont(?:ul)? ${THEN}a fost|v am) ${oneOf("creditat compensat")}[aei]?`,
  `(?:am|a fost|s a) ${oneOf("aprobat acordat aplicat")}a? ${THEN}${romanianMoney}|aprobam ${THEN}${romanianMoney}`,
  `${romanianMoney} ${THEN}(?:a fost|este|e) ${oneOf("aprobat acordat")}a?`,
  `${romanianMoney} ${THEN}(?:(?:va|vor|o sa) ${oneOf("intra intre ajunge ajunga reveni")}|${oneOf("intra ajung ajunge")} in cont${ENDING})`,
  `(?:suma|diferenta|banii) ${THEN}se ${oneOf("scade scad deduce deduc")}|scadem ${THEN}${romanianMoney}`,
  `${oneOf("scade scad scadem deduce deducem")} ${THEN}din (?:[a-z]{1,12} )?${oneOf("urmato viito")}${ENDING}`,
  `nu (?:mai )?(?:trebuie|va (?:mai )?trebui|(?:e|este) (?:nevoie|necesar)) (?:sa (?:o |ii |le )?(?:mai )?)?${oneOf("plat achit")}${ENDING}`,
  "nu (?:mai datorati|veti (?:mai )?plati)",

  `${oneOf("refund reimburs waive rebate")}${ENDING}|money back|pay you|we owe you`,
  `(?:we|i) (?:will|ll|shall|have|ve|can) ${THEN}${oneOf("credit compensat cancel reduc deduct correct recalculat repa[yi]")}${ENDING}`,
  `(?:we|i) (?:will|ll|shall|have|ve|can) ${oneOf("send sent give given return(?:ed)? transfer(?:red)? offer")} ${THEN}${englishMoney}`,
  `you (?:will|ll) (?:get|receive) ${THEN}${englishMoney}`,
  `(?:will be|has been) ${oneOf("compensated cancell?ed reduced corrected recalculated repaid returned")}`,
  `will be (?:credited|deducted|paid back)`,
  `(?:no longer|won t|don t|not) (?:have|need|required) to pay|(?:no need to|need not|needn t) pay`,
  `(?:you|account) (?:has|have|ve|was|were|is|are) (?:been |being |now )?${oneOf("credited compensated")} (?!at|for (?:the )?energy)[a-z0-9]{1,20}`,
  `(?:you|account) (?:has|have|ve) been credited|we credited`,
  `(?:we are|we re|i am|i m) (?:now )?${oneOf("crediting compensating cancell?ing reducing deducting repaying")}`,
  `(?:we|i) ${THEN}${oneOf("approved granted applied issued issuing sending returning")} ${THEN}${englishMoney}`,

  `${oneOf("visszaterit visszafizet visszautal visszakap visszaad karterit karpotl")}${ENDING}`,
  `${oneOf("jovairjuk elengedjuk atutaljuk kifizetjuk csokkentjuk ujraszamoljuk")}|jova fogjuk irni`,
  `vissza (?:fogjuk|fogja) ${oneOf("fizetni utalni teriteni kapni")}|kedvezmenyt ${oneOf("adunk kap")}`,
  `nem (?:kell|szukseges) ${THEN}(?:ki|be|meg)?fizetni${ENDING}|nem kell ${THEN}(?:ki|be|meg)?fizetned`,
  oneOf("jovairtuk elengedtuk atutaltuk levonjuk"),
]);

/** Digits with the marks between them, a space among them where it may set off thousands. */
const NUMBER = /\p{Nd}(?:\p{Nd}|[.,](?=\p{Nd})|[ \u00a0\u202f](?=\d{3}(?!\d))){0,60}/gu;

const NOTATIONS = [
  { form: /^(?:\d+|[1-9]\d{0,2}(?:[.\s]\d{3})+)(?:,\d+)?$/, thousands: /[.\s]/g },
  { form: /^(?:\d+|[1-9]\d{0,2}(?:[,\s]\d{3})+)(?:\.\d+)?$/, thousands: /[,\s]/g },
];

/** The values that a number may stand for: "1.234" is 1234 in Romanian and 1.234 in English. */
function readingsOf(written: string): string[] {
  return NOTATIONS.filter(({ form }) => form.test(written)).map(({ thousands }) =>
    Big(written.replace(thousands, "").replace(",", ".")).toFixed(),
  );
}

/** A date, or numbers that only stand side by side. */
function partsOf(written: string): string[] {
  if (/\s/.test(written)) return written.split(/\s/);
  return readingsOf(written).length === 0 ? written.split(/[.,]/) : [written];
}

/** The numbers in `text` that are neither in `source` nor among `figures`, whatever their notation or sign. */
export function unknownNumbers(text: string, source: string, figures: (string | number)[]): string[] {
  const numbers = text.match(NUMBER);
  if (!numbers) return [];
  const known = new Set([
    ...(source.match(NUMBER) ?? []).flatMap((written) => [written, ...partsOf(written)]).flatMap(readingsOf),
    ...figures.map((figure) => Big(figure).abs().toFixed()),
  ]);
  const isKnown = (written: string): boolean => readingsOf(written).some((value) => known.has(value));
  const unknown = numbers.filter((written) => !isKnown(written) && !partsOf(written).every(isKnown));
  return [...new Set(unknown)];
}
