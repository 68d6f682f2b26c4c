import { expect, test } from "vitest";
import { detectLanguage } from "../src/message/language.ts";

test.each([
  ["de ce 112 lei?", "ro"],
  ["cat am de plata", "ro"],
  ["explicati factura", "ro"],
  ["DE CE AM DE PLATA 112 LEI", "ro"],
  ["Why 112 lei?", "en"],
  ["Mennyit kell fizetnem?", "hu"],
  ["Miert kell fizetnem 112 lejt?", "hu"],
])("%j is %s", async (text, language) => {
  expect(await detectLanguage(text)).toEqual({ language, sure: true });
});

test.each([
  ["Warum muss ich 112 Lei zahlen?", "en"],
  ["Pourquoi dois-je payer 112 lei?", "en"],
  ["Perche devo pagare 112 lei?", "en"],
  ["Чому я маю платити?", "en"],
  ["Hany kWh-t adtam a kozossegnek szeptemberben?", "hu"],
  ["salut", "ro"],
  ["112?", "ro"],
  ["\0\ud800", "ro"],
])("%j is answered in %s, as a guess", async (text, language) => {
  expect(await detectLanguage(text)).toEqual({ language, sure: false });
});

test("a hint decides a word or two, but not a sentence", async () => {
  expect((await detectLanguage("tuz van", "hu")).language).toBe("hu");
  expect((await detectLanguage("smoke", "en")).language).toBe("en");
  expect((await detectLanguage("Aplicația îmi arată o eroare cu textul smoke", "en")).language).toBe("ro");
});
