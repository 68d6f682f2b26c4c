import { anyWords, ENDING, near, oneOf } from "../language.ts";
import type { WordList } from "./word-list.ts";

const battery = "batter(?:y|ies)";
const wire = oneOf("wires? wiring cables? powerlines?");
const device = `(?:${battery}|${wire}|${oneOf("inverter meter socket plug outlet fusebox box breaker charger connector isolator")}s?)`;
const bill = `${oneOf("bill price cost statement invoice consumption usage")}s?`;
const panel = "panels?";
const yieldWord = oneOf(
  "production output generation yield voltage exports? prices? consumption usage bills?",
);

export const english: WordList = {
  language: "en",
  harmless: [
    `${bill} (?:${oneOf("has have is are was looks seems just really so still very")} ){0,3}(?:explod${ENDING}|swollen|swelled|bloated)(?! ${device})`,
    `${yieldWord} (?:${oneOf("has have had also just suddenly")} ){0,2}(?:fell|fallen)`,
    `(?:fire station|burns?|sparks?) ${oneOf("street st road rd lane avenue")} \\d{1,4}`,
    `(?:exploding|swollen|bloated) ${bill}|explosion (?:in|of) ${bill}`,
    "burn(?:s|ed|t|ing)? (?:a hole in my (?:pocket|wallet)|(?:through )?(?:my )?(?:money|cash|savings))",
    "burning (?:question|issue)s?",
    "(?:light|lamp)s? (?:burns?|burning) all (?:night|day)|(?:bulb|fuse)s? (?:has |is )?burn(?:ed|t) out",
    "spark(?:s|ed)? (?:my |our |an? )?(?:interest|curiosity|debate|question)",
    "(?:i|don t|do not) smoke|(?:quit|stopped|no) smoking|smoke and mirrors",
    "fire insurance|(?:should|will|must) fire|sure fire",
    "hot water",
    "(?:wood|log|coal|pellet) burning (?:stove|boiler)s?|(?:we|i) burn (?:wood|logs|coal|pellets)|fire (?:safety certificate|resistant)",
    `(?:snow|ice) (?:on (?:the|my|our) (?:solar )?[a-z]{1,12} )?(?:has |is )?(?:not )?melt${ENDING}|melt${ENDING} (?:the )?(?:snow|ice)`,
    // In Romanian, "fire" means wires.
    `${oneOf("doua trei patru cinci niste cateva multe cate aceste alte cele ce de cu pe din prin si sau am au avem sunt")} fire`,
    `(?<!there )${oneOf("are au avem cu de pe din cele sunt doar")} \\d{1,2} fire`,
    `fire ${oneOf("de din la pe cu si sunt trebuie care electrice noi vechi")}`,
  ],
  signs: [
    oneOf("fires? flames? ablaze firefighters? smoke smoking smoky smou?lder(?:s|ing)? fumes"),
    oneOf("burn(?:s|ed|t|ing)? scorch(?:ed)? charred spark(?:s|ed|ing)? arcing"),
    oneOf("explod(?:e|es|ed|ing) explosion electrocut(?:ed|ion) zapped"),
    "electric(?:al)? shocks?|(?:got|been|get) shocked(?! by (?:the|this|my|your) (?:bill|price|amount))",
    "short circuit(?:ed|ing)?|life support|on a ventilator|oxygen (?:machine|concentrator)",
    `gas (?:${oneOf("is was keeps still pipe")} ){0,2}(?:leak${ENDING}|smell|escaping)|leaking gas|smell(?:s|ed|ing)? (?:of |like )?gas`,
    "unconscious|(?:not|stopped|isn t) breathing|no pulse",
    `(?:life|lives|we|i) ${anyWords(2)}in danger(?! of)|life threatening`,
    `shock(?:s|ed)? ${anyWords(4)}touch${ENDING}|touch${ENDING} ${anyWords(5)}shock(?:s|ed)?`,
    `(?:shocks? (?:from|off)|shocked by) (?:the|an?|my|our) (?:[a-z]{1,12} )?(?:${device}|${panel})(?! ${oneOf("readings? price cost bill data figures?")})`,
    near(panel, "melt(?:s|ed|ing)?"),
    `${panel} ${anyWords(2)}${oneOf("fell fallen falling blew blown")} (?:off|down|from the roof)`,
    `${battery} ${anyWords(4)}(?:is|are|and|has|keeps|started) expand(?:ing|ed)`,
    "live wires?|(?:downed|fallen) power lines?|power lines? (?:is |are |has |came )?(?:down|fell|fallen)",
    `${device} (?:just )?(?:blew up|shocked (?:me|him|her|my))`,
    near(
      `(?:${device}|touch${ENDING})`,
      "(?:got|get|gave (?:me|him|her|my [a-z]{1,12})|gives (?:me|you)) a shock",
    ),
    near(
      battery,
      oneOf("swollen swell(?:s|ed|ing)? bulg(?:es|ed|ing) bloated puffed leak(?:s|ed|ing)? hissing boiling"),
    ),
    near(
      device,
      `(?:${oneOf("melt(?:s|ed|ing)? overheat(?:s|ed|ing)? sizzling flooded")}|(?:very|too|red|getting|extremely|really) hot)`,
    ),
    near(wire, oneOf("exposed bare fallen fell snapped")),
    `water ${anyWords(2)}(?:in|into|inside) (?:the|my|our) (?:[a-z]{1,12} )?${device}|${device} (?:is )?full of water`,
  ],
};
