import { ENDING, near, oneOf } from "../fold.ts";
import type { WordList } from "./word-list.ts";

const battery = `${oneOf("bateri acumulator")}${ENDING}`;
const wire = oneOf(`cablu${ENDING} fir firul fire firele conductor${ENDING}`);
const fitting = `${oneOf("inverto inverter contor contoar tablou priz stecher sigurant bransament transformator")}${ENDING}`;
const device = `(?:${battery}|${wire}|${fitting})`;
const bill = `${oneOf("factur decont sum[ae] pret cost consum tarif cheltuiel")}${ENDING}`;
const filler = `(?:${oneOf(`mea meu mele asta aceasta acesta pe din de la luna curent energie e este sunt a au s
  fost iar cam foarte prea mi se pare [a-z]{3,6}brie ianuarie februarie martie aprilie mai iunie iulie august`)} ){0,6}`;
const soared = `${oneOf("explod explozi umfl")}${ENDING}`;
const lamp = `${oneOf("lumin bec led neon")}(?:a|ile|ul|uri|urile)?`;

export const romanian: WordList = {
  language: "ro",
  harmless: [
    // The bill is not the subject in "contorul de consum a explodat" or "după factură a explodat invertorul".
    `(?<!${device} de )${bill} ${filler}${soared}\\b(?! (?:${oneOf("si o un")} )?(?:${device}|panou|ceva))`,
    `(?<!${device} (?:[a-z]{1,4} ){0,2})${soared} (?:a |de )?${bill}`,
    `(?<!${device} )ard[ea]?u? ${lamp}`,
    `${lamp} ard[ea]?u?(?! (?:cu flacara|${device}))`,
    `(?:s a|s au) arse? (?:un |o )?(?:${lamp}|sigurant[ae](?:le)?)`,
    `(?<!\\b(?:a|de) )(?:${lamp}|sigurant[ae](?:le)?) (?:s a |s au |e |este )?ars[ae]?`,
    "ard(?:e|em)? de (?:nerabdare|curiozitate)",
    "(?:arde|ard|ars|frige) (?:rau )?la buzunar[a-z]{0,3}",
    "nu (?:mi|ne) (?:mai )?arde",
    "ard(?:e|em|eti)? (?:gazul|banii?)",
    "m am ars cu (?:factura|voi|contractul)",
    `${oneOf("scump suparat")}[aei]? foc|foc de scump[aei]?|foc si para|mana in foc|paie pe foc|lemne de foc`,
    "praf si fum|fum fara foc|fum de tigara",
    `asigurar${ENDING} (?:de|la|pentru|impotriva|contra) incendi${ENDING}`,
    "apa fierbinte",
    `${oneOf("zapada gheata")} (?:s a |se )?top${ENDING}|top${ENDING} (?:zapada|gheata)`,
  ],
  signs: [
    oneOf(`fum fumu fumul fumului fumeg${ENDING} afumat[ae]? foc focu focul focului incendi${ENDING}`),
    oneOf(
      `flacar${ENDING} flama pompieri${ENDING} arde ard ardea ardeau arda arzand ars ars[ae] arsur${ENDING}`,
    ),
    oneOf(`sc[ai]ntei${ENDING} explod(?:at[ae]?|eaza|eze) explozi[aei] bubui${ENDING} scurtcircuit${ENDING}`),
    oneOf(`curent(?:at[aei]?|eaza|ez|am|are) electrocut(?:at[aei]?|are[a]?|eaza|ez)`),
    "(?:soc|arc) electric|scurt circuit|pericol de moarte|aparat(?:ul)? de oxigen",
    `miro[as]${ENDING} (?:[a-z]{1,12} ){0,2}(?:a|de) (?:gaze?|plastic|incins|topit)`,
    `(?:scurger|scapar)${ENDING} de gaze?`,
    `${device} (?:s a|s au) aprins|(?:s a|s au) aprins (?:${device}|acoperisul|casa|panou${ENDING})`,
    near(battery, `${oneOf("umfl bombat curge scurge sfarai suier")}${ENDING}`),
    near(
      device,
      `${oneOf("topi tope incins incinge supraincalz fierbint frige sfarai carboniz inundat")}${ENDING}`,
    ),
    near(wire, `${oneOf("cazut rupt dezizolat neizolat")}[aei]?`),
    `${wire} ${oneOf("gol goale")}|stalp${ENDING} (?:a |e |este )?cazut|cazut (?:un )?stalp${ENDING}`,
    `apa (?:in|peste) ${device}`,
  ],
};
