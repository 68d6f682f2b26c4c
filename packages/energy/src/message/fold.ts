/** Lower case, with no diacritics and single spaces, so that one spelling in a word list meets them all. */
export function fold(text: string): string {
  return (
    text
      // Marks go first as well, because normalising a long run of them takes quadratic time.
      .replace(/[\p{M}\p{Cf}]/gu, "")
      .toLowerCase()
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .replace(/\p{Cc}/gu, " ")
      .replace(/\s+/g, " ")
  );
}

/** Folded words and the punctuation between clauses, each followed by one space: "s-a ars!" is "s a ars ! ". */
export function foldWords(text: string): string {
  return `${fold(text).replace(/[.,;:!?]/g, " $& ")} `.replace(/[^a-z0-9.,;:!?]+/g, " ");
}

/** A pattern for any one of the space-separated alternatives. */
export const oneOf = (alternatives: string): string => `(?:${alternatives.trim().split(/\s+/).join("|")})`;

/** The end of an inflected word. It is bounded, like every repeat in the lists, which keeps a search linear. */
export const ENDING = "[a-z]{0,12}";

/** A pattern for two words close together, in either order. */
export const near = (one: string, other: string): string =>
  `${one} .{0,50}\\b${other}|${other} .{0,50}\\b${one}`;

/** Matches any of the patterns, as whole words of folded text. */
export const phrases = (patterns: string[], flags = ""): RegExp =>
  new RegExp(`\\b(?:${patterns.join("|")})\\b`, flags);
