import { anyWords, ENDING, near, oneOf } from "../language.ts";
import type { WordList } from "./word-list.ts";

const battery = `${oneOf("bateri acumulator")}${ENDING}`;
const wire = oneOf(`cablu${ENDING} fir firul fire firele conductor${ENDING}`);
const fitting = `${oneOf("inverto inverter contor contoar tablou priz stecher sigurant bransament transformator conector mufa mufe prelungitor incarcator")}${ENDING}`;
const panel = `panou${ENDING}`;
/** "A se aprinde" means to catch fire, but said of these devices it also means to switch on. */
const switched = `${oneOf("inverto inverter contor contoar")}${ENDING}`;
const device = `(?:${battery}|${wire}|${fitting})`;
const bill = `${oneOf("factur decont sum[ae] pret cost consum tarif cheltuiel")}${ENDING}`;
const filler = `(?:${oneOf(`mea meu mele asta aceasta acesta pe din de la luna curent energie e este sunt a au s
  fost iar cam foarte prea mi se pare asa atat tot totusi mereu inca chiar destul extrem vine venit iese iesit
  ramane ramas noastra trecuta [a-z]{3,6}brie ianuarie februarie martie aprilie mai iunie iulie august`)} ){0,6}`;
const soared = `${oneOf("explod explozi umfl")}${ENDING}`;
const lamp = `${oneOf("lumin bec led neon")}(?:a|ile|ul|uri|urile)?`;
const supply = oneOf("curentul energia tensiunea reteaua internetul semnalul conexiunea productia puterea");
const weather = oneOf("vara veri zi ziua zile zilele vreme vremea soare soarele");
const stove = oneOf("soba sobe sobele semineu semineul");
const fuel = oneOf("lemne peleti brichete carbuni");
const snow = oneOf("zapada gheata");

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
    // A fire where it belongs. One that has left the stove is reported in other words, which still count.
    `${stove} (?:cu|pe) foc|foc(?:ul)? ${oneOf("in la")} ${stove}|${oneOf("incalzesc incalzim incalzire gatesc gatim")} ${oneOf("cu la")} foc`,
    `${stove} (?:care )?arde ${fuel}|ard(?:e|em)? ${fuel} ${oneOf("in la")} ${stove}|ardem ${fuel}`,
    "la foc (?:mic|continuu|automat)|foc de (?:tabara|paie)|proba de foc|ard(?:e|em)? etapele",
    `${oneOf("rezistent ignifug")}${ENDING} la foc|${oneOf("autorizati aviz")}${ENDING} (?:de securitate la incendiu|(?:de la )?pompieri)`,
    "praf si fum|fum fara foc|fum de tigara",
    `asigurar${ENDING} (?:de|la|pentru|impotriva|contra) incendi${ENDING}`,
    "apa fierbinte",
    `${snow} (?:(?:de )?pe [a-z]{1,12} )?(?:nu )?(?:s a |se )?top${ENDING}|top${ENDING} ${snow}`,
    `${weather} (?<!${device} ${anyWords(3)})(?:${oneOf("e este a fost asta foarte prea")} ){0,3}fierbint[ei](?! ${device})`,
    // The supply is not the subject in "cablul de la rețeaua electrică a căzut".
    `(?:cazut|s?curge) ${supply}|${supply} (?<!\\b(?:de|la|cu|pentru) ${supply} )(?:a cazut|curge|se scurge)`,
    `se scurge (?:${oneOf("foarte prea cam mai")} )?${oneOf("repede rapid noaptea peste")}`,
    `${switched} (?:s a|s au) aprins ${anyWords(2)}(?:normal|corect|ca de obicei)|cum se aprinde`,
    `nu (?:s a|s au) aprins|(?:s a|s au|se) aprin(?:s|de|d) (?:un |o )?${lamp}`,
    `${oneOf("strada str bulevardul bd aleea calea piata intrarea")} (?:\\. )?${oneOf("pompierilor sc[ai]nteii flacarii focului")}`,
    `${oneOf("comuna satul sat cartierul str")} (?:\\. )?${oneOf("sc[ai]nteia flacara")}`,
  ],
  signs: [
    oneOf(`fum fumu fumul fumului fumeg${ENDING} afumat[ae]? foc focu focul focului incendi${ENDING}`),
    oneOf(
      `flacar${ENDING} flama pompieri${ENDING} arde ard ardea ardeau arda arzand ars ars[ae] arsur${ENDING}`,
    ),
    oneOf(
      `sc[ai]ntei${ENDING} sc[ai]ntii?e? explod(?:at[ae]?|eaza|eze) explozi[aei] bubui${ENDING} scurtcircuit${ENDING}`,
    ),
    oneOf(`curent(?:at[aei]?|eaza|ez|am|are) electrocut(?:at[aei]?|are[a]?|eaza|ez)`),
    "(?:soc|arc) electric|scurt circuit|pericol de moarte|(?:suntem|sunt) in pericol",
    `${oneOf("viata vietile")} ${anyWords(4)}in pericol|in pericol ${oneOf("viata vietile")}`,
    `${oneOf("aparat concentrator")}${ENDING} de ${oneOf("oxigen dializa respirat")}|ventilator(?:ul)? medical`,
    `nu (?:mai )?(?:respira|are puls)|inconstienta?|lesinat[ae]?`,
    `${oneOf("lovit pisca piscat ciupeste ciupit scuturat zguduit")} (?:de curent|curentul)|curentul (?:ma|m a|l a) ${oneOf("pisca piscat lovit")}`,
    `${oneOf("facut face fac")} scurt|(?<!\\bpe )scurt ${oneOf("la in pe")} ${device}`,
    `${wire} (?:e |este |sunt )?pe jos`,
    `(?:${wire}|${oneOf("carcas gard teava stalp")}${ENDING}) ${anyWords(4)}sub tensiune`,
    `miro[as]${ENDING} (?:[a-z]{1,12} ){0,2}(?:a|de) (?:gaze?|plastic|incins|topit)`,
    `(?:scurger|scapar|pierder)${ENDING} de gaze?|${oneOf("simt simte simtim simtit scurge scapa iese")} gaze?`,
    `(?<!\\bnu (?:mai )?)se aprin(?:de|d) (?!${switched})(?:${device}|acoperisul|${panel})`,
    `${device} (?:s a|s au) aprins|(?:s a|s au) aprins (?:${device}|acoperisul|casa|panou${ENDING})`,
    near(
      battery,
      `${oneOf("umfl bombat curge scurge sfarai suier fierbe clocot lichid electrolit")}${ENDING}`,
    ),
    near(panel, `${oneOf("topit tope carboniz")}${ENDING}`),
    `${oneOf("cazut zburat desprins smuls prabusit")} (?:${oneOf("un doua trei niste")} )?${panel}`,
    `${panel} (?:solare? |fotovoltaice? )?(?:de pe [a-z]{1,12} )?(?:${oneOf("a au")} ${oneOf("cazut zburat")}|s au? ${oneOf("desprins prabusit")}|stau? sa cada)`,
    near(
      device,
      `${oneOf("topi tope incins incinge supraincalz fierbint frige sfarai carboniz inundat")}${ENDING}`,
    ),
    near(wire, `${oneOf("cazut rupt dezizolat neizolat")}[aei]?`),
    `${wire} ${oneOf("gol goale")}|stalp${ENDING} (?:a |e |este )?cazut|cazut (?:un )?stalp${ENDING}`,
    `${oneOf("apa ploua plouat")} (?:in|peste) ${device}|${device} (?:e |este )?plina? de apa`,
    `(?:${oneOf("intra intrat curge curs picura ajuns patruns")} apa|apa (?:a )?${oneOf("intra intrat curge picura ajuns")}) ${anyWords(3)}${device}`,
  ],
};
