import { ENDING, foldWords, oneOf, phrases } from "./fold.ts";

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

/** The first words that promise money, folded. */
export const findPromise = (text: string): string | undefined => PROMISE.exec(foldWords(text))?.[0];
