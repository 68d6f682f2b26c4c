import { foldWords, type Language, phrases } from "../language.ts";
import { doubtAbout } from "./doubts.ts";
import { english } from "./english.ts";
import { hungarian } from "./hungarian.ts";
import { romanian } from "./romanian.ts";

const lists = [romanian, english, hungarian].map(({ language, harmless, signs }) => ({
  language,
  harmless: phrases(harmless, "g"),
  signs: phrases(signs, "g"),
}));

export interface DangerSign {
  /** The folded words that matched. */
  words: string;
  language: Language;
  /** What the words may be in place of a report, such as "a denial". */
  doubt?: string;
}

/** A text with more doubtful signs than this is taken as a report, which bounds the work on a long one. */
const MOST_DOUBTS = 20;
const NEAR_CHARS = 200;

/** Searches the whole text, and returns a sign that is beyond doubt if there is one. */
export function findDanger(text: string): DangerSign | undefined {
  const folded = foldWords(text);
  const doubtful: DangerSign[] = [];
  for (const { language, harmless, signs } of lists) {
    const whole = folded.replace(harmless, "_");
    // `matchAll` copies its pattern, which for one this long costs more than the search.
    if (whole.search(signs) < 0) continue;
    for (const { 0: sign, index } of whole.matchAll(signs)) {
      const end = index + sign.length + 1;
      const before =
        whole
          .slice(Math.max(0, index - NEAR_CHARS), index)
          .split(/[.!?] /)
          .at(-1) ?? "";
      const [after = ""] = whole.slice(end, end + NEAR_CHARS).split(/[.!?] /);
      const doubt = doubtful.length < MOST_DOUBTS && doubtAbout({ before, after, sign, whole });
      if (!doubt) return { words: sign, language };
      doubtful.push({ words: sign, language, doubt });
    }
  }
  return doubtful[0];
}
