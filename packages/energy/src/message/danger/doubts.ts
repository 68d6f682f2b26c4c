// A sign in a denial, a supposition, a memory or a figure of speech is left to triage. These patterns look at the folded
// words around one sign. Each is narrow, since a sign that none of them explains raises the alarm.

import { anyWords, ENDING, oneOf, phrases } from "../language.ts";

/** The text around a sign, without the sign. */
export interface Surroundings {
  /** The sign's own sentence. */
  before: string;
  after: string;
  sign: string;
  whole: string;
}

const endingIn = (patterns: string[]): RegExp => new RegExp(`\\b(?:${patterns.join("|")})$`);
const startingWith = (patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})\\b`);

/** Only these may stand between a "no" and the sign, so that "I cannot stop the smoke" is no denial. */
const OF_SEEING = oneOf(`
  e este sunt a au am s se mai fost exista iese ies iesit scoate scos face facut vad vede vazut simt simte simtit observat
  miroase miros mirosit luat vorba de nici niciun nicio urma urme vreun vreo deloc sau ori ceva nimic
  is are was were has have there any a an see seen smell smelled sign signs of on or nor visible it caught
  van volt latok latni latszik erzek jon semmi semmilyen se vagy`);
const NO = oneOf("nu n fara niciun nicio nici no not never without nothing nincs nincsen nem sem");
const DENIED = endingIn([
  `${NO} (?:${OF_SEEING} ){0,5}`,
  `(?:isn|wasn|don|doesn|didn|can|hasn) t (?:${OF_SEEING} ){0,4}`,
  `${NO} (?:${OF_SEEING} ){0,3}[a-z]{3,12} ${oneOf("sau ori or nor vagy")} `,
]);
/** A sign such as "the battery is not swollen" has its "no" inside. */
const DENIED_WITHIN = new RegExp(`\\b(?:${NO}|(?:isn|aren|wasn) t) (?:${OF_SEEING} ){0,3}[a-z]+$`);
const DENIED_AFTER = startingWith([
  `${oneOf("nu n")} (?:(?:am|a|se) )?${oneOf("e este sunt iese vad vede vazut fost")}(?= [,;]| ?$)`,
  "nincs",
  "nincsen",
  "nem volt",
]);
const ITSELF_A_NO = /^(?:nu|nem|not|no|isn) /;
const NOT_ONLY = endingIn(["nu (?:e |este )?(?:doar|numai) ", "(?:daca|if) (?:nu|not) .{0,20}"]);

const SUPPOSED = endingIn([
  `${oneOf("caz cazul")} (?:de|unui|unei|in care) ${anyWords(3)}`,
  `${oneOf(`risc${ENDING} preveni${ENDING} protecti${ENDING} impotriva contra anti stingato${ENDING} exerciti${ENDING} norme${ENDING} securitate${ENDING}`)} ${anyWords(2)}`,
  `${oneOf("daca")} ${anyWords(2)}(?:ar|vreodata) ${anyWords(3)}`,
  `${oneOf("poate pot")} ${anyWords(2)}${oneOf("lua ia provoca produce cauza")} (?:un |o )?`,
  `(?:ce (?:fac|facem|se intampla|trebuie sa fac)|cine (?:plateste|raspunde)) daca ${anyWords(5)}`,
  `(?:in (?:the )?(?:case|event) of|risk of|protect${ENDING} (?:against|from)|prevent${ENDING}|what (?:happens )?if|who pays if) ${anyWords(4)}`,
  `(?:can|could) ${anyWords(3)}(?:catch|cause) (?:an? )?`,
]);
const SUPPOSED_AFTER = startingWith([
  oneOf(
    `insurance risks? safety drills? extinguishers? protection regulations? proof eseten kockazat${ENDING}`,
  ),
]);
const OF_PAPERS = phrases([
  oneOf(`asigura(?:re|rea|rii|tor${ENDING}) polit[aei]${ENDING} insur${ENDING} biztosit[ao]${ENDING}`),
]);
const FIRE_AS_A_WORD = /^(?:incendi|fire$|tuz|explozi|explosion|scurtcircuit)/;
const DETECTOR = endingIn([`${oneOf(`detect${ENDING} senzor${ENDING} alarm${ENDING}`)} de `]);
const DETECTOR_AFTER = startingWith([oneOf(`detectors? alarms? sensors? erzekelo${ENDING}`)]);
const SOUNDING = phrases([
  oneOf(
    `suna sunat piui${ENDING} tiui${ENDING} urla pornit declans${ENDING} activat beep${ENDING} ringing sounding sipol${ENDING} megszolalt`,
  ),
  "(?:went|going|gone|goes) off",
]);

const MONTHS = oneOf(
  "ianuarie februarie martie aprilie iunie iulie august septembrie octombrie noiembrie decembrie",
);
const LONG_AGO = `(?:${[
  `${oneOf("anul vara iarna toamna primavara luna")} trecuta?`,
  `acum (?:vreo )?(?:un|o|\\d\\d?|${oneOf("doi doua trei patru cinci sase cativa cateva")}) ${oneOf("an ani luna luni")}`,
  "asta (?:vara|iarna)",
  "(?:in|din|prin) (?:19\\d|20[012])\\d",
  `(?:in|prin) ${MONTHS}`,
  `${oneOf("saptamana data")} trecuta|${oneOf("candva demult odata")}|in ${oneOf("copilarie tinerete")}|(?:cu )?ani in urma`,
  `last ${oneOf("year summer winter spring autumn month")}`,
  "(?:years?|months?) ago",
  "tavaly",
].join("|")})`;
/** "The inverter fitted last year has caught fire" dates the inverter, and not the fire. */
const DATES_THE_EVENT = phrases([
  `(?<!\\b(?:${oneOf(`montat instalat cumparat pus schimbat luat reparat`)}[ae]?|de|din|ca|installed|bought|fitted|replaced|from|since|like) )${LONG_AGO}`,
]);
const BEGINS_LONG_AGO = startingWith([LONG_AGO]);
const HAS_PAST = phrases([oneOf("a au am had was were")]);
/** The sentence has moved on from the time that it began with. */
const TURNS = phrases([oneOf("iar dar insa but ieri aseara yesterday")]);
const NOT_THE_EVENT = phrases([
  `${oneOf("montat instalat cumparat pus schimbat reparat")}[ae]?`,
  oneOf("installed bought fitted replaced vett vettuk szerelt felszerelt beszerelt"),
]);
const IN_THE_PAST = endingIn([`${oneOf("a au am had was were")} ${anyWords(3)}`]);
const TOLD = phrases([`(?:am ${oneOf("scris spus anuntat semnalat")}|i ${oneOf("wrote told reported")})`]);
const PAST_FORM = /(?:ed|burnt|tt)$/;
const CLAUSE_ENDS = /(?:[,;:]|\b(?:si|iar|dar|insa|and|but|es|viszont)\b)/;
const OF_NOW = phrases([
  `acum(?! (?:vreo )?[a-z0-9]{1,7} ${oneOf("an ani luna luni")}\\b)`,
  oneOf("azi astazi iarasi now today again most ma megint"),
  "din nou",
]);

const OF_ONESELF = endingIn([
  "(?:am|m am) (?:si )?(?:luat|facut) ",
  `${oneOf("iau luam scot scoatem")} `,
  "(?:imi|mi) (?:a |au )?(?:iese|ies|iesit) ",
  "(?:i m|i am|my (?:wallet|head|brain) is) (?:on )?",
]);
const OF_ONESELF_AFTER = startingWith([
  `(?:pe|din) ${oneOf("urechi nas nari")}`,
  `de ${oneOf("nervi furie draci suparare")}`,
  "with (?:anger|rage)",
]);
/** What an office deals in. None of it can burn. */
const OF_AFFAIRS = phrases([
  `${oneOf("factur decont pret tarif buzunar portofel szaml sedint adunar cotizati termen ofert contract firm tax dosar")}${ENDING}`,
  oneOf("plata lei bani banii bills? prices? wallet money meeting deadline fees?"),
]);
const OF_SENSES = phrases([`${oneOf("miros miroas smell szag vad vede vazut simt")}${ENDING}`]);
const OF_THINGS = phrases([
  `${oneOf("bateri acumulator invert conto tablou priz cablu panou sigurant acoperis garaj stalp cutia cutie miros miroase batter panel socket wir cable meter roof garage smell akku villanyora vezetek")}${ENDING}`,
  oneOf("casa casei fir firul fire firele house box haz ajutor help 112"),
]);
const BETWEEN = startingWith(["intre", "(?:flew |fly )?between"]);
/** "M-am ars cu oferta lor" is to have made a bad bargain. */
const BAD_BARGAIN = {
  before: endingIn([`${oneOf("m ne")} am (?:mai |cam )?`]),
  after: startingWith([`${anyWords(2)}cu`]),
};
/** The fire brigade is also an office that asks for papers. */
const OF_PERMITS = phrases([`${oneOf("aviz autoriz dosar schem certific permit inspec engedely")}${ENDING}`]);
const METAPHORS = /^(?:foc|ard|ars|explo|burn|fire$|flacar|felrobban|robban|sc[ai]nt|spark)/;
const UP_IN_SMOKE = endingIn([`${oneOf("duc duce dus up")} in `]);

/** Why a sign may be no report of danger, if there is a reason to think so. */
export function doubtAbout({ before, after, sign, whole }: Surroundings): string | undefined {
  if (
    (DENIED.test(before) && !NOT_ONLY.test(before)) ||
    DENIED_AFTER.test(after) ||
    (DENIED_WITHIN.test(sign) && !ITSELF_A_NO.test(sign))
  )
    return "a denial";
  if (DETECTOR.test(before) || DETECTOR_AFTER.test(after) || /erzekelo/.test(sign))
    return SOUNDING.test(whole) ? undefined : "the name of a device";
  if (SUPPOSED.test(before) || SUPPOSED_AFTER.test(after)) return "a supposition";
  const isNow = OF_NOW.test(before + after);
  if (FIRE_AS_A_WORD.test(sign) && OF_PAPERS.test(before + after) && !isNow && !IN_THE_PAST.test(before))
    return "a supposition";

  if (/^(?:pompier|firefight|tuzolto|incendi)/.test(sign) && OF_PERMITS.test(before + after) && !isNow)
    return "a matter of papers";
  const clause = `${before.split(CLAUSE_ENDS).at(-1)}${sign} ${after.split(CLAUSE_ENDS)[0]}`;
  const isPast = IN_THE_PAST.test(before) || TOLD.test(before) || PAST_FORM.test(sign);
  if (isPast && DATES_THE_EVENT.test(clause) && !NOT_THE_EVENT.test(clause) && !OF_NOW.test(clause))
    return "a memory";

  if (
    BEGINS_LONG_AGO.test(before) &&
    HAS_PAST.test(before) &&
    !isNow &&
    !NOT_THE_EVENT.test(before) &&
    !TURNS.test(before)
  )
    return "a memory";
  if (
    sign === "ars" &&
    BAD_BARGAIN.before.test(before) &&
    BAD_BARGAIN.after.test(after) &&
    OF_AFFAIRS.test(after)
  )
    return "a figure of speech";
  if (UP_IN_SMOKE.test(before) && OF_AFFAIRS.test(clause) && !OF_THINGS.test(clause))
    return "a figure of speech";
  if (OF_THINGS.test(before + after)) return undefined;
  const isOfAffairs =
    METAPHORS.test(sign) &&
    OF_AFFAIRS.test(before + after) &&
    !OF_THINGS.test(whole) &&
    !OF_SENSES.test(whole);
  const isQuarrel = /^s(?:c[ai]nt|park)/.test(sign) && BETWEEN.test(after);
  return OF_ONESELF.test(before) || OF_ONESELF_AFTER.test(after) || isOfAffairs || isQuarrel
    ? "a figure of speech"
    : undefined;
}
