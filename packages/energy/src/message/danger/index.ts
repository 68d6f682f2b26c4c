import { foldWords, type Language, phrases } from "../language.ts";
import { english } from "./english.ts";
import { hungarian } from "./hungarian.ts";
import { romanian } from "./romanian.ts";

const lists = [romanian, english, hungarian].map(({ language, harmless, signs }) => ({
  language,
  harmless: phrases(harmless, "g"),
  signs: phrases(signs),
}));

export interface DangerSign {
  /** The folded words that matched. */
  words: string;
  language: Language;
}

/** Searches the whole text. Negations are not read: "no smoke yet" is still worth a person's look. */
export function findDanger(text: string): DangerSign | undefined {
  const folded = foldWords(text);
  for (const { language, harmless, signs } of lists) {
    const match = signs.exec(folded.replace(harmless, "_"));
    if (match) return { words: match[0], language };
  }
  return undefined;
}
