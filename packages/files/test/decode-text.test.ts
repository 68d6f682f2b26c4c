import { expect, test } from "vitest";
import { decodeText, TextError } from "../src/decode-text.ts";

const TEXT = "Şedinţă;preţ în lei\r\n1;2\r\n";
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const utf16 = (text) => Buffer.from(text, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");

test.each([
  ["UTF-8", bytes(TEXT)],
  ["UTF-8 with a mark", bytes(`\uFEFF${TEXT}`)],
  ["UTF-8 with two marks", bytes(`\uFEFF\uFEFF${TEXT}`)],
  ["UTF-16LE with a mark", utf16(`\uFEFF${TEXT}`)],
  ["UTF-16BE with a mark", utf16(`\uFEFF${TEXT}`).swap16()],
  ["UTF-16LE without one", utf16(TEXT)],
  ["UTF-16BE without one", utf16(TEXT).swap16()],
  ["Windows-1250", latin1("\xaaedin\xfe\xe3;pre\xfe \xeen lei\r\n1;2\r\n")],
])("reads %s", (_, saved) => {
  expect(decodeText(saved)).toBe(TEXT);
});

test("reads Windows-1250 in which some pairs of bytes happen to be valid UTF-8", () => {
  expect(decodeText(latin1("\x84P\xc3\xaaUNE MIC\xc3\x94"))).toBe("„PĂŞUNE MICĂ”");
});

test("follows a declared encoding, unless the bytes are plainly Unicode", () => {
  expect(decodeText(latin1("Sk\xe5ne \x80"), "windows-1252")).toBe("Skåne €");
  expect(decodeText(latin1("\xa9tef\xe3ne\xbati"), "ISO-8859-2")).toBe("Štefăneşti");
  expect(decodeText(bytes(TEXT), "ISO-8859-2")).toBe(TEXT);
  expect(decodeText(utf16(TEXT), "UTF-8")).toBe(TEXT);
  expect(() => decodeText(bytes("a"), "klingon")).toThrow(/or klingon. Save it again as UTF-8/);
});

test.each([
  ["UTF-32", bytes([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0])],
  ["binary data", bytes(Array.from({ length: 256 }, (_, byte) => byte))],
])("refuses %s", (_, saved) => {
  expect(() => decodeText(saved)).toThrow(TextError);
});

test("reads a long file whose only accented letter is at its end", () => {
  const rows = "1;2\n".repeat(100_000);
  expect(decodeText(bytes(rows, "plată"))).toBe(`${rows}plată`);
  expect(decodeText(bytes(rows, latin1("plat\xe3")))).toBe(`${rows}plată`);
});
