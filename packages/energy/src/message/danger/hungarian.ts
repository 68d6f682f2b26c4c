import { anyWords, ENDING, near, oneOf } from "../language.ts";
import type { WordList } from "./word-list.ts";

const battery = `${oneOf("akku aksi")}[a-z]{0,16}`;
const wire = `${oneOf("vezetek kabel villanyvezetek")}${ENDING}`;
const device = `(?:${battery}|${wire}|${oneOf("inverter villanyora meroora konnektor biztositek eloszto csatlakozo")}${ENDING})`;
const burnable = `(?:${device}|${oneOf("haz hazunk hazam teto lakas garazs valami pince padlas konyha szoba kamra fal pajta muhely epulet")}|napelem${ENDING})`;
const bill = `[a-z]{0,10}szaml${ENDING}`;

export const hungarian: WordList = {
  language: "hu",
  harmless: [
    `(?:fel)?robbant(?:ak)? az? (?:${bill}|arak)`,
    `(?:${bill}|arak) (?:fel)?robbant(?:ak)?\\b(?! az? ${burnable})`,
    `forro ${oneOf("viz nyar nyaron nap napok napokon ido")}`,
    // "Zárlat" is also the closing of the ledger.
    `${oneOf("havi evi eves negyedeves vegi konyvelesi penzugyi szamviteli")} zarlat${ENDING}`,
    `${oneOf("tuzolto szikra")} ${oneOf("utca utcaban u ut ter")}`,
  ],
  signs: [
    // "Fustă" is a skirt in Romanian, and "tűzifa" is firewood, so these two take only listed endings.
    oneOf(
      `fust fust(?:ot|je|tel|ben|os) fust(?:ol|szag)${ENDING} tuz tuz(?:et|ben|eset) tuz(?:olto|vesz)${ENDING}`,
    ),
    oneOf(
      `langol${ENDING} langok${ENDING} (?:ki|meg|fel)gyulladt${ENDING} (?:meg|le|el|szet)?egett egesszag${ENDING}`,
    ),
    oneOf(`szikra${ENDING} (?:fel)?robban${ENDING} aramutes${ENDING} (?:rovid)?zarlat${ENDING}`),
    oneOf(`gazszag${ENDING} gazszivarg${ENDING} eletveszely${ENDING} lelegeztetogep${ENDING}`),
    `${oneOf("szivarog szivargott omlik")} az? gaz|gaz ${anyWords(1)}szivar${ENDING}|gazt ${anyWords(1)}erz${ENDING}`,
    `eszmeletlen|nem lelegzik|oxigen ?koncentrator${ENDING}|elet${ENDING} veszelyben`,
    `eg(?:nek)? az? ${burnable}|${burnable} eg(?:nek)?|langra kapott|eg[oe]s? szag${ENDING}`,
    near(`(?:aram|${device})`, oneOf("(?:meg)?raz(?:ott|ta)? megcsap(?:ott|ta)")),
    near(
      battery,
      `${oneOf("(?:fel|meg)?puposod (?:fel|meg)?dagad felfuvod (?:fel|meg)?duzzad szivarog")}${ENDING}`,
    ),
    near(device, `${oneOf("(?:meg|el|szet)?olvad (?:tuz)?forro (?:tul|fel)(?:meleged|forrosod)")}${ENDING}`),
    `viz ${anyWords(2)}(?:be)?${oneOf("folyt folyik kerult")} az? ${device}|(?:meg|el)olvadt az? napelem${ENDING}`,
    near(wire, `${oneOf("leszakad elszakad csupasz")}${ENDING}`),
  ],
};
