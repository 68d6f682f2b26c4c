// The engine and the flows write their sentences in English, and much of that is stored. The page translates them as
// it shows them, so that old cases read in Romanian too.

/** English to another language. "{}" stands for a part that varies, and the parts keep their order. */
export type Phrases = Record<string, string>;

const MAX_SENTENCE_CHARS = 600;

/** Returns a function that translates each sentence that it knows. `write` gets each varying part that is no phrase itself. */
export function translator(phrases: Phrases, write: (part: string) => string): (text: string) => string {
  const whole = new Map(Object.entries(phrases));
  const patterns = [...whole]
    .filter(([from]) => from.includes("{}"))
    .sort(([a], [b]) => b.replaceAll("{}", "").length - a.replaceAll("{}", "").length)
    .map(([from, to]) => ({
      to,
      pieces: from.split("{}"),
      pattern: new RegExp(`^${from.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replaceAll("{}", "(.+?)")}$`),
    }));

  function phrase(text: string): string {
    const known = whole.get(text);
    if (known !== undefined) return known;
    for (const { to, pieces, pattern } of patterns) {
      const [matched, ...parts] = (pieces.every((piece) => text.includes(piece)) && pattern.exec(text)) || [];
      if (!matched) continue;
      // A part between quotes is a name or someone's words, and stays as it is.
      const said = parts.map((part, nth) => (pieces[nth]?.endsWith('"') ? part : phrase(part)));
      return to.replaceAll("{}", () => said.shift() ?? "");
    }
    return write(text);
  }

  return (text) =>
    text
      .split(/(\.(?: +|$)|\n)/m)
      .map((piece, nth) => (nth % 2 === 1 || piece.length > MAX_SENTENCE_CHARS ? piece : phrase(piece)))
      .join("");
}
