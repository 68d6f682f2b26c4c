import Big from "big.js";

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
