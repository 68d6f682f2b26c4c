/** The languages that the fixed texts exist in. */
export type Language = "ro" | "en" | "hu";

const LANGUAGES: Language[] = ["ro", "en", "hu"];

/** Others that a member may write in. The detector errs less on a few words when it has few languages to pick. */
const OTHERS = ["de", "fr", "it", "es", "pt", "tr", "pl", "uk", "ru", "bg", "sr", "el", "ar", "zh"];

const SAMPLE_CHARS = 1_000;

/** On a few words without diacritics, another language often wins by a little. */
const CLOSE_SHARE = 0.85;

export interface Detected {
  /** The language to write to the member in. */
  language: Language;
  /** False when that is a guess or a stand-in for the member's own. */
  sure: boolean;
}

// Loaded on first use: its tables would add a third of a second to every command.
async function loadDetector() {
  const detector = (await import("eld/extrasmall")).eld.newInstance();
  detector.setLanguageSubset([...LANGUAGES, ...OTHERS]);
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
