import { foldWords, oneOf } from "./fold.ts";
import type { Language } from "./language.ts";

const LONGEST_CHARS = 120;

const COURTESY = `(?:${oneOf("buna ziua seara salut va rog multumesc hello hi please thanks jo napot kerem koszonom")} )*`;

/** What each footer tells the member to write, and its nearest forms. */
const REQUESTS: [Language, string][] = [
  ["ro", "(?:as )?(?:vreau|vrea|doresc|dori) sa (?:vorbesc|discut) cu (?:un om|o persoana|un operator)"],
  [
    "en",
    "(?:let me|can i|i want to|i (?:would|d) like to) (?:talk|speak) (?:to|with) a (?:real )?(?:person|human)",
  ],
  ["hu", "szeretnek (?:egy )?(?:ugyintezovel|emberrel) beszelni"],
];
const WHOLE = REQUESTS.map(([language, words]) => ({
  language,
  pattern: new RegExp(`^${COURTESY}${words} ${COURTESY}$`),
}));

/** The language of a message that asks for a person and says nothing else, so that no model need read it. */
export function asksForPerson(text: string): Language | undefined {
  if (text.length > LONGEST_CHARS) return undefined;
  const words = foldWords(text).replace(/[.,;:!?] /g, "");
  return WHOLE.find(({ pattern }) => pattern.test(words))?.language;
}
