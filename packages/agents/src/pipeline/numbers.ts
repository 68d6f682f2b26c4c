const NUMBER = /\p{Nd}+(?:[.,]\p{Nd}+)*/gu;
const GROUPED = /^[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?$/;

/** The numbers in a text that appear in none of the sources, as the text writes them. */
export function addedNumbers(text: string, sources: string[]): string[] {
  const known = new Set(sources.flatMap(numbersIn).map(plainOf));
  return numbersIn(text).filter((number) => !known.has(plainOf(number)));
}

const numbersIn = (text: string): string[] => text.match(NUMBER) ?? [];

/** One spelling for "6,000", "6.000,00" and "6000". */
function plainOf(written: string): string {
  const separator = GROUPED.exec(written)?.[1];
  const decimal = (separator ? written.replaceAll(separator, "") : written).replace(",", ".");
  return decimal.replace(/^0+(?=\d)/, "").replace(/^(\d+)(?:\.0+|(\.\d*[1-9])0+)$/, "$1$2");
}
