import type { Finding } from "@worthit/engine";
import { fold, oneOf, phrases } from "./fold.ts";
import { PLACEHOLDER } from "./mask.ts";
import { unknownNumbers } from "./numbers.ts";
import { findPromise } from "./promises.ts";
import type { Shown } from "./shown.ts";

const NUMBER_WORD = oneOf(`
  doi doua trei patru cinci sase sapte opt noua zece [a-z]{2,5}sprezece [a-z]{3,5}zeci suta sute mie mii
  two three four five six seven eight nine ten eleven twelve [a-z]{3,5}teen
  (?:twen|thir|for|fif|six|seven|eigh|nine)ty hundred thousand
  [a-z]{0,20}(?:tiz|husz|harminc|negyven|otven|hatvan|hetven|nyolcvan|kilencven|szaz|ezer)`);

/** An amount in words would slip past the comparison of digits. */
const SPELLED_AMOUNT = phrases([`${NUMBER_WORD} (?:de )?${oneOf("lei lej lejt ron euro kwh")}`], "g");

/** What keeps a model's reply from going out unread. */
export function checkReply(reply: string, shown: Shown): Finding[] {
  if (reply.trim() === "") return [{ code: "empty_reply", message: "The reply is empty." }];

  const findings: Finding[] = [];
  const numbers = inventedNumbers(reply, shown);
  if (numbers.length > 0) {
    const message = `The reply has numbers that Claude was not given: ${numbers.join("; ")}.`;
    findings.push({ code: "unknown_number", message, numbers });
  }
  const promise = findPromise(reply);
  if (promise)
    findings.push({ code: "money_promised", message: `The reply may promise money: "${promise}".` });

  const placeholder = PLACEHOLDER.exec(reply)?.[0];
  if (placeholder)
    findings.push({ code: "placeholder", message: `The reply repeats the mask ${placeholder}.` });
  return findings;
}

function inventedNumbers(reply: string, { message, member, thread = [], community = {} }: Shown): string[] {
  const { month, ...amounts } = member.statement ?? {};
  // Written as "09.2026", the month reads as one decimal.
  const dates = month ? [...month.split("-"), month.split("-").reverse().join(".")] : [];
  const { name, contact, prices = [], answers = [] } = community;
  const given = [
    ...[message, ...thread].map(({ text }) => text),
    name,
    contact,
    ...prices.flatMap((price) => [price.name, price.unit]),
    ...answers.flatMap(({ question, answer }) => [question, answer]),
  ].join("\n");
  const figures = [...Object.values(amounts), ...dates, ...prices.map(({ price }) => price)];
  const spelled = [...new Set(fold(reply).match(SPELLED_AMOUNT))].filter(
    (amount) => !fold(given).includes(amount),
  );
  return [...unknownNumbers(reply, given, figures), ...spelled];
}
