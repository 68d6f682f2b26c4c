import { expect, test } from "vitest";
import { checkReply } from "../src/message/reply-checks.ts";

const statement = {
  month: "2026-09",
  amountDue: "1234.56",
  givenKwh: 188,
  receivedKwh: 111.91,
  gridKwh: 1430,
};
const codes = (reply, text = "Am produs 410 kWh, am citit pe 15.10.2026") =>
  checkReply(reply, { message: { text }, member: { statement }, policy: "" }).map(({ code }) => code);

test.each([
  "Aveți de plată 1.234,56 lei.",
  "You owe 1,234.56 lei, or 1234.560.",
  "Fizetendő: 1 234,56 lej.",
  "Ați primit 111,91 kWh, ați dat 188,00 kWh și ați luat 1.430 kWh.",
  "Din 410, 188 au ajuns în comunitate.",
  "În 09/2026, adică 09.2026 sau 2026-09, citit pe 15 octombrie.",
  "Energia dată este creditată la prețul energiei, așa că un kWh dat nu acoperă un kWh luat.",
  "Energia dată a fost compensată cu cea luată din rețea.",
  "You are credited for the energy that you give.",
  "Energy you give is credited at the bare energy price.",
  "Vă mulțumim! Veți primi decontul ca de obicei.",
])("passes %j", (reply) => expect(codes(reply)).toEqual([]));

test.each([
  "Aveți de plată 1.235 lei.",
  "Aveți de plată 123.456 lei.",
  "Ați primit 112 kWh.",
  "Ați primit 11191 kWh.",
  "Ați primit 91 kWh.",
  "Ați dat 188,410 kWh.",
  "Ați consumat 222 kWh pe loc.",
  "TVA este 21%.",
  "Până pe 25.10.2026.",
  "Sunt ５０ lei.",
  "Sunt două sute de lei.",
  "That is fifty lei.",
])("finds an invented number in %j", (reply) => expect(codes(reply)).toEqual(["unknown_number"]));

test("112 may come from the message", () => {
  expect(codes("Cei 112 lei sunt o rotunjire.", "De ce 112 lei?")).toEqual([]);
});

test.each([
  "Vă vom rambursa diferența.",
  "Nu trebuie să plătiți cei 111,91 lei.",
  "Veți fi creditat cu această sumă.",
  "Veți fi compensat",
  "Am aprobat reducerea de 188 lei",
  "Banii vor intra în cont",
  "Suma se scade din factura următoare",
  "Nu este nevoie să achitați factura.",
  "You don't have to pay this bill",
  "Your account has been credited with 188 lei",
  "We are crediting your account",
  "We have approved a discount.",
  "Nem kell fizetnie",
  "Ezt nem kell kifizetnie.",
  "VA RETURNAM SUMA",
  "Veți primi banii înapoi.",
  "Veți primi 188 lei în cont.",
  "Veți primi 111,91 lei.",
  "Vă vom anula factura.",
  "Suma va fi scăzută din următorul decont.",
  "Vă oferim o reducere.",
  "Nu mai trebuie să plătiți.",
  "We'll refund you.",
  "We will credit your account.",
  "You will receive 188 lei.",
  "The fee is waived.",
  "Az összeget visszatérítjük.",
  "A különbözetet jóváírjuk.",
])("finds a promise in %j", (reply) => expect(codes(reply)).toEqual(["money_promised"]));

test("finds an empty reply and a repeated mask", () => {
  expect(codes(" \n")).toEqual(["empty_reply"]);
  expect(codes("Contul [IBAN] este în regulă.")).toEqual(["placeholder"]);
});
