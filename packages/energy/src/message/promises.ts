import { ENDING, foldWords, oneOf, phrases } from "./fold.ts";

/** A few words of the same clause. */
const THEN = "(?:[a-z0-9]{1,20} (?:[.,] \\d{1,3} )?){0,4}";

const romanianMoney = oneOf(
  `bani banii suma diferenta lei ron reducere discount bonus credit compensati[ae]`,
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
  "nu (?:mai trebuie sa|va trebui sa|mai e nevoie sa) platiti",

  `${oneOf("refund reimburs waive rebate")}${ENDING}|money back|pay you|we owe you`,
  `(?:we|i) (?:will|ll|shall|have|ve|can) ${THEN}${oneOf("credit compensat cancel reduc deduct correct recalculat repa[yi]")}${ENDING}`,
  `(?:we|i) (?:will|ll|shall|have|ve|can) ${oneOf("send sent give given return(?:ed)? transfer(?:red)? offer")} ${THEN}${englishMoney}`,
  `you (?:will|ll) (?:get|receive) ${THEN}${englishMoney}`,
  `(?:will be|has been) ${oneOf("compensated cancell?ed reduced corrected recalculated repaid returned")}`,
  `will be (?:credited|deducted|paid back)|(?:no longer|won t) (?:have|need) to pay`,

  `${oneOf("visszaterit visszafizet visszautal visszakap visszaad karterit karpotl")}${ENDING}`,
  `${oneOf("jovairjuk elengedjuk atutaljuk kifizetjuk csokkentjuk ujraszamoljuk")}|jova fogjuk irni`,
  `vissza (?:fogjuk|fogja) ${oneOf("fizetni utalni teriteni kapni")}|kedvezmenyt ${oneOf("adunk kap")}`,
]);

/** The first words that promise money, folded. */
export const findPromise = (text: string): string | undefined => PROMISE.exec(foldWords(text))?.[0];
