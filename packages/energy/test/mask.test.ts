import { expect, test } from "vitest";
import { mask } from "../src/message/mask.ts";

const PRIVATE = {
  IBAN: [
    "RO49AAAA1B31007593840000",
    "ro49 aaaa 1b31 0075 9384 0000",
    "RO 49 AAAA 1B3 1007 59384 0000",
    "RO49-AAAA-1B31-0075-9384-0000",
    "RO12 BTRL RONC RT01 2345 67XX",
    "RO49\u00a0AAAA\u00a01B31\u00a00075\u00a09384\u00a00000",
    "HU42 1177 3016 1111 1018 0000 0000",
    "DE89 3704 0044 0532 0130 00",
    "GB29NWBK60161331926819",
  ],
  CNP: ["1850101123456", "2 85 01 01 12 345 6", "6 020304 123456"],
  PHONE: [
    "0722123456",
    "0722 123 456",
    "0722.123.456",
    "0722-12-34-56",
    "07 22 12 34 56",
    "(021) 312 3456",
    "0264/123456",
    "+40722123456",
    "+40 (0) 722 123 456",
    "(+40) 722 123 456",
    "0040 722 123 456",
    "40722123456",
    "+36 20 123 4567",
    "06 30 123 4567",
    "0049 151 2345 6789",
    "+1 (202) 555-0143",
  ],
  EMAIL: ["ana.pop+curent@example.com", "ȘTEFAN_1@mail.example.org"],
};

test.each(Object.entries(PRIVATE).flatMap(([kind, values]) => values.map((value) => [value, kind])))(
  "masks %s",
  (value, kind) => {
    expect(mask(`Am ${value} este bun`, null)).toBe(`Am [${kind}] este bun`);
    expect(mask(`nr:${value}.`, null)).toBe(`nr:[${kind}].`);
  },
);

test.each([
  ["0722123456/0733123456", "[PHONE]/[PHONE]"],
  ["0722 123 456-0733 123 456/0264.123.456", "[PHONE]-[PHONE]/[PHONE]"],
  ["tel. 722 123 456", "tel. [PHONE]"],
  ["Telefonul meu este 264123456", "Telefonul meu este [PHONE]"],
  ["CNP 185010 1123456", "CNP [CNP]"],
  ["CNP 1850 1011 2345 6", "CNP [CNP]"],
  ["cnp-ul: 185 0301123456", "cnp-ul: [CNP]"],
])("masks all of %j", (text, masked) => expect(mask(text, null)).toBe(masked));

test("leaves the amount after a phone number", () => {
  expect(mask("+40 722 123 456 112 lei", null)).toBe("[PHONE] 112 lei");
});

test.each([
  "Indexul este 0045213, înainte era 00123456",
  "Am plătit 1.234,56 lei și 1 234 567 lei, sold +1234.56",
  "Pe 02.10.2026 14:30, pe 07/09/2026 45 kWh, în 03.2026 4521, la 2026-07-03 12:30",
  "188 96 143 kWh",
  "Am sunat pe 21.10.2026 9 minute, index 15.10.2026 12345",
  "pe site.ro 12 luni de zile am tot platit",
])("leaves %j alone", (text) => expect(mask(text, "member-17")).toBe(text));

test.each([
  ["member-17", "Sunt MEMBER-17.", "Sunt [ID]."],
  ["17", "Membrul 17 are 170 kWh și 3,17 lei", "Membrul [ID] are 170 kWh și 3,17 lei"],
  ["a.(b)*[c", "cod a.(b)*[c", "cod [ID]"],
])("masks the subject %j", (subject, text, masked) => expect(mask(text, subject)).toBe(masked));

test("sends no NUL or lone surrogate", () => expect(mask("a\0b\ud800", null)).toBe("a b\ufffd"));
