// Every repeat is bounded, so each search is linear.

const GAP = String.raw`[\s.\-–]{0,2}`;
const PHONE_GAP = String.raw`[\s.\-–/()]{0,3}`;
const digits = (count: string): string => String.raw`(?:${PHONE_GAP}\d){${count}}`;

const EMAIL = /[\p{L}\p{N}._%+'-]{1,64} ?@ ?[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){1,8}/gu;

const IBAN = new RegExp(
  [
    // Romania's length is known, so any spacing will do. The digits looked for tell it from prose after ".ro 12".
    String.raw`RO${GAP}\d\d(?:${GAP}[A-Z]){4}(?=.{0,16}\d{3})(?:${GAP}[A-Z\d]){16}`,
    String.raw`(?<![A-Z\d])[A-Z]{2}\d\d[A-Z\d]{11,30}`,
    // In fours. Past the bank's code each needs a digit, so that the next word is left alone.
    String.raw`(?<![A-Z\d])[A-Z]{2}\d\d[\s-][A-Z\d]{4}(?:[\s-](?=[A-Z]{0,3}\d)[A-Z\d]{4}){2,6}(?:[\s-]\d{1,3})?`,
  ]
    .map((form) => String.raw`${form}(?![A-Z\d])`)
    .join("|"),
  "gi",
);

/** A number that is whole: no part of a longer one, and not an amount with its unit. */
const wholeNumber = (forms: string[]): RegExp =>
  new RegExp(String.raw`(?<!\d)(?:${forms.join("|")})(?!\d| ?(?:kwh|lei|ron)\b)`, "gi");

/** A place where a number starts shortly after one of these words. */
const after = (words: string): string => String.raw`(?=\d)(?<=\b(?:${words})\D{0,30})`;

/** Thirteen digits in free groups could be a date and an index, so these need their name. */
const NAMED_CNP = wholeNumber([
  String.raw`${after(String.raw`c\.?n\.?p|cod(?:ul)? numeric`)}\d${digits("12")}`,
]);

const CNP = wholeNumber([
  String.raw`[1-9]\d{12}`,
  ["[1-9]", "\\d\\d", "(?:0[1-9]|1[0-2])", "[0-3]\\d", "\\d\\d", "\\d{3}", "\\d"].join(String.raw`[\s.-]?`),
]);

/** Not inside a date or a decimal, though another phone number may come just before. */
const APART = String.raw`(?:(?<!\d[./-])|(?<=(?:\d${PHONE_GAP}){9}))`;

const PHONE = wholeNumber([
  String.raw`\(?(?:\+ ?|00)?4${GAP}0${PHONE_GAP}(?:0${PHONE_GAP})?[237]${digits("8")}`,
  // "02.10.2026 14" has ten digits too, so only a space may follow the first two.
  String.raw`${APART}\(?0[237] ?\d${digits("7")}`,
  String.raw`${APART}06[ -]?(?:1|[2-9]\d)[ /-]?\d{3}[ -]?\d\d[ -]?\d\d`,
  String.raw`\(?\+ ?[1-9]${digits("8,14")}`,
  String.raw`00 ?[1-9]\d${digits("8,13")}`,
  // Without its zero, a number needs a mobile's grouping or a word that names it.
  String.raw`${APART}7\d\d[ .-]\d{3}[ .-]\d{3}`,
  String.raw`${after("tel|mobil|phone|whatsapp|sun[aă]|call")}(?!\d\d?[./-]\d\d?[./-]\d{4})[237]${digits("8")}`,
]);

/** A shorter id turns up inside other words and numbers by chance. */
const DISTINCT_ID_CHARS = 6;

export const PLACEHOLDER = /\[(?:EMAIL|IBAN|CNP|PHONE|ID)\]/;

/** The text as a provider may see it. Meter indexes, amounts and dates stay. */
export function mask(text: string, subject: string | null): string {
  const plain = text
    .toWellFormed()
    .replaceAll("\0", " ")
    .replace(/\p{Cf}/gu, "");
  const masked = /[\d@]/.test(plain) ? maskDetails(plain) : plain;
  // Compiling a pattern for each subject is dear, and few messages hold their own id.
  return subject?.trim() && caseless(masked).includes(caseless(subject.toWellFormed()))
    ? masked.replace(idPattern(subject), "[ID]")
    : masked;
}

const maskDetails = (text: string): string =>
  text
    .replace(EMAIL, "[EMAIL]")
    .replace(IBAN, "[IBAN]")
    .replace(NAMED_CNP, "[CNP]")
    .replace(PHONE, "[PHONE]")
    .replace(CNP, "[CNP]");

const caseless = (text: string): string => text.toLowerCase().toUpperCase();

function idPattern(id: string): RegExp {
  const literal = id.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  if (id.length >= DISTINCT_ID_CHARS) return new RegExp(literal, "giu");
  return new RegExp(String.raw`(?<![\p{L}\p{N}]|\d[.,])${literal}(?![\p{L}\p{N}]|[.,]\d)`, "giu");
}
