/** Text as lower-case words without diacritics, with one space between them. */
export function wordsOf(text: string): string {
  return text
    .replace(/(?<=[a-z]{3})(?=[A-Z])/g, " ")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, " ")
    .trim();
}
