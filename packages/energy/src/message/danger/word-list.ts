import type { Language } from "../language.ts";

/** Patterns over `foldWords`. */
export interface WordList {
  language: Language;
  /** Figures of speech and look-alikes. Only their own words are set aside, so a report beside one still counts. */
  harmless: string[];
  signs: string[];
}
