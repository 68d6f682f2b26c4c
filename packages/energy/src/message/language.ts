/** The languages that the fixed texts exist in. */
export type Language = "ro" | "en" | "hu";

const LANGUAGES: Language[] = ["ro", "en", "hu"];

/** Others that a member may write in. The detector errs less on a few words when it has few languages to pick. */
const OTHERS = ["de", "fr", "it", "es", "pt", "tr", "pl", "uk", "ru", "bg", "sr", "el", "ar", "zh"];

/** The build keeps only these in the detector's table. */
export const DETECTED_LANGUAGES = [...LANGUAGES, ...OTHERS];

const SAMPLE_CHARS = 1_000;

/** On a few words without diacritics, another language often wins by a little. */
const CLOSE_SHARE = 0.85;

export interface Detected {
  /** The language to write to the member in. */
  language: Language;
  /** False when the language is a guess, or is not the member's own. */
  sure: boolean;
}

// Loaded on first use: most commands never need its table.
async function loadDetector() {
  const detector = (await import("eld/extrasmall")).eld.newInstance();
  detector.setLanguageSubset(DETECTED_LANGUAGES);
  return detector;
}
let loading: ReturnType<typeof loadDetector> | undefined;

/** `hint` decides when the text is not plainly in one of the three languages. */
export async function detectLanguage(text: string, hint?: Language): Promise<Detected> {
  loading ??= loadDetector();
  const result = (await loading).detect(text.trimStart().slice(0, SAMPLE_CHARS).toWellFormed());
  const found = LANGUAGES.find((language) => language === result.language);
  if (found && (!hint || result.isReliable())) return { language: found, sure: true };
  // A word or two that nothing explains is most likely Romanian; a plainly foreign text gets English.
  const language = hint ?? closest(result.getScores()) ?? (result.isReliable() ? "en" : "ro");
  return { language, sure: false };
}

function closest(scores: Record<string, number>): Language | undefined {
  const bar = Math.max(0, ...Object.values(scores)) * CLOSE_SHARE;
  const scoreOf = (language: Language): number => scores[language] ?? 0;
  const ranked = LANGUAGES.toSorted((a, b) => scoreOf(b) - scoreOf(a));
  return ranked.find((language) => scoreOf(language) >= bar);
}

function plainLetters(text: string): string {
  // Marks are also stripped before normalising, because normalising a long run of them takes quadratic time.
  return text
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .toLowerCase()
    .normalize("NFD")
    .replace(/\p{M}/gu, "");
}

/** Lower case, with no diacritics and single spaces, so that one spelling in a word list meets them all. */
export const fold = (text: string): string => plainLetters(text).replace(/[\s\p{Cc}]+/gu, " ");

const SPACE = 0x20;
const bytesMatching = (pattern: RegExp): boolean[] =>
  Array.from({ length: 256 }, (_, byte) => pattern.test(String.fromCharCode(byte)));
const IS_LETTER = bytesMatching(/[a-z0-9]/);
const IS_STOP = bytesMatching(/[.,;:!?]/);

/** Folded words and the punctuation between clauses, each followed by one space: "s-a ars!" is "s a ars ! ". */
export function foldWords(text: string): string {
  // One pass over bytes. `replace` pays for each match, and a long text has millions.
  const bytes = Buffer.from(`${plainLetters(text)} `);
  const words = Buffer.alloc(bytes.length * 2);
  let length = 0;
  for (const byte of bytes) {
    if (!IS_LETTER[byte] && length > 0 && words[length - 1] !== SPACE) words[length++] = SPACE;
    if (IS_LETTER[byte] || IS_STOP[byte]) words[length++] = byte;
    if (IS_STOP[byte]) words[length++] = SPACE;
  }
  return words.toString("latin1", 0, length);
}

/** A pattern for any one of the space-separated alternatives. */
export const oneOf = (alternatives: string): string => `(?:${alternatives.trim().split(/\s+/).join("|")})`;

/** The end of an inflected word. It is bounded, like every repeat in the lists, which keeps a search linear. */
export const ENDING = "[a-z]{0,12}";

/** A pattern for two words close together, in either order. */
export const near = (one: string, other: string): string =>
  `${one} .{0,50}\\b${other}|${other} .{0,50}\\b${one}`;

/** A pattern for up to `most` words of the same clause. */
export const anyWords = (most: number): string => `(?:[a-z0-9]{1,14} ){0,${most}}`;

/** Matches any of the patterns, as whole words of folded text. */
export const phrases = (patterns: string[], flags = ""): RegExp =>
  new RegExp(`\\b(?:${patterns.join("|")})\\b`, flags);
