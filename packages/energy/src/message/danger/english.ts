import { ENDING, near, oneOf } from "../fold.ts";
import type { WordList } from "./word-list.ts";

const battery = "batter(?:y|ies)";
const wire = oneOf("wires? wiring cables? powerlines?");
const device = `(?:${battery}|${wire}|${oneOf("inverter meter socket plug outlet fusebox box breaker charger")}s?)`;
const bill = `${oneOf("bill price cost statement invoice consumption usage")}s?`;

export const english: WordList = {
  language: "en",
  harmless: [
    `${bill} (?:${oneOf("has have is are just really")} ){0,2}explod${ENDING}`,
    `exploding ${bill}|explosion (?:in|of) ${bill}`,
    "burn(?:s|ed|t|ing)? (?:a hole in my (?:pocket|wallet)|(?:through )?(?:my )?(?:money|cash|savings))",
    "burning (?:question|issue)s?",
    "(?:light|lamp)s? (?:burns?|burning) all (?:night|day)|(?:bulb|fuse)s? (?:has |is )?burn(?:ed|t) out",
    "spark(?:s|ed)? (?:my |our |an? )?(?:interest|curiosity|debate|question)",
    "(?:i|don t|do not) smoke|(?:quit|stopped|no) smoking|smoke and mirrors",
    "fire insurance|(?:should|will|must) fire|sure fire",
    "hot water",
    `(?:snow|ice) (?:has |is )?melt${ENDING}`,
    // In Romanian, "fire" means wires.
    `${oneOf("doua trei patru cinci niste cateva multe cate aceste alte cele ce de cu pe din prin si sau am au avem sunt")} fire`,
    `fire ${oneOf("de din la pe cu si sunt trebuie care electrice noi vechi")}`,
  ],
  signs: [
    oneOf("fires? flames? ablaze firefighters? smoke smoking smoky smou?lder(?:s|ing)? fumes"),
    oneOf("burn(?:s|ed|t|ing)? scorch(?:ed)? charred spark(?:s|ed|ing)? arcing"),
    oneOf("explod(?:e|es|ed|ing) explosion electrocut(?:ed|ion) zapped"),
    "electric(?:al)? shocks?|(?:got|been|get) shocked(?! by (?:the|this|my|your) (?:bill|price|amount))",
    "short circuit(?:ed|ing)?|life support|oxygen (?:machine|concentrator)",
    "gas (?:leak|smell)|smells? (?:of |like )?gas",
    "live wires?|(?:downed|fallen) power lines?|power lines? (?:is |are |has |came )?(?:down|fell|fallen)",
    `${device} (?:just )?(?:blew up|shocked (?:me|him|her|my))`,
    near(`(?:${device}|touch${ENDING})`, "(?:got|get|gave (?:me|him|her)|gives (?:me|you)) a shock"),
    near(
      battery,
      oneOf("swollen swell(?:s|ed|ing)? bulg(?:es|ed|ing) bloated puffed leak(?:s|ed|ing)? hissing"),
    ),
    near(
      device,
      `(?:${oneOf("melt(?:s|ed|ing)? overheat(?:s|ed|ing)? sizzling flooded")}|(?:very|too|red) hot)`,
    ),
    near(wire, oneOf("exposed bare fallen fell snapped")),
    `water (?:in|into|inside) (?:the|my|our) (?:[a-z]{1,12} )?${device}`,
  ],
};
