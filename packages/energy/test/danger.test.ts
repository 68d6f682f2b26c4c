import { describe, expect, test } from "vitest";
import { findDanger } from "../src/message/danger/index.ts";
import { examples } from "../src/message/examples.ts";

const REPORTS = {
  ro: [
    "Iese fum din invertor",
    "FUM!!!",
    "A LUAT FOC TABLOUL",
    "Ies scântei din priză",
    "ies scantei din priza",
    "scînteiază contorul",
    "Se văd flăcări pe acoperiş",
    "Se văd flăcări".normalize("NFD"),
    "Miroase a ars lângă contor",
    "miroase puternic a gaz",
    "Bateria s-a umflat",
    "acumulatorul din garaj pare cam umflat",
    "Soţul s-a curentat",
    "mă curentează carcasa",
    "A explodat invertorul",
    "După factură a explodat invertorul",
    "Invertorul a explodat factura nu mă interesează",
    "Factura e umflată, dar și bateria e umflată",
    "Arde lumina și iese fum din ea",
    "Arde casa!",
    "Contorul de consum a explodat",
    "Miroase a siguranță arsă",
    "invertorul arde lumina s-a stins",
    "S-a topit ştecherul",
    "Invertorul e foarte fierbinte",
    "Sunt niște fire căzute în curte",
    "A intrat apă în tablou",
    "Tata e pe aparat de oxigen",
    "iese\0fum\ud800din perete",
    "iese f\u00adum",
  ],
  en: [
    "The inverter is on fire",
    "fire!",
    "There is a fire in the garage",
    "I can smell smoke",
    "Something is burning",
    "The battery looks swollen",
    "I got an electric shock",
    "I touched the case and it gave me a shock",
    "The socket is SPARKING",
    "A power line is down in our yard",
    "The battery exploded",
    "It is burning through my roof",
    "there is a fire you need to come",
  ],
  hu: [
    "Füstöl az inverter",
    "fustol az inverter",
    "TŰZ VAN",
    "Ég a ház",
    "Égett szagot érzek",
    "Szikrázik a konnektor",
    "Felpúposodott az akkumulátor",
    "Megrázott az áram",
    "Leszakadt a vezeték",
    "Kigyulladt a tető",
  ],
};

const LOOK_ALIKES = [
  "De ce am de plată 112 lei pe septembrie, când am produs 410 kWh?",
  "Am primit o factură umflată",
  "Am baterie și tot mi-ați umflat factura",
  "Am baterie, dar factura mea e cam umflată",
  "Factura pe septembrie a explodat",
  "Au explodat prețurile",
  "Nu fumez și nu folosesc parfum",
  "Ard de nerăbdare să văd decontul",
  "Arde lumina toată noaptea",
  "Becurile ard degeaba pe scară",
  "Mă arde la buzunar",
  "S-a ars un bec",
  "Curentul e scump foc",
  "Locuiesc în Focșani, nu în Ardeal",
  "Consumul din luna curentă",
  "Contorul are două fire",
  "S-a topit zăpada de pe cabluri",
  "Sunt șocat de factură",
  "Mi-am luat o fustă",
  "I'm shocked by this bill",
  "I got a shock when I saw the bill",
  "I was fired and cannot pay",
  "My bill has exploded",
  "I have a battery and an inflated bill",
  "This is burning a hole in my pocket",
  "Egész éjjel ég a villany",
  "Tűzifával fűtünk",
  "Felrobbant a számlám",
];

describe.each(Object.entries(REPORTS))("a report in %s", (language, reports) => {
  test.each(reports)("%j", (text) => expect(findDanger(text)?.language).toBe(language));
});

test.each(LOOK_ALIKES)("%j is no report", (text) => expect(findDanger(text)).toBeUndefined());

test("no harmless example matches", () => {
  const harmless = examples.filter(({ answers }) => !answers.danger).map(({ state }) => state.message.text);
  expect(harmless.length).toBeGreaterThan(150);
  expect(harmless.filter(findDanger)).toEqual([]);
});

// A search that backtracked without bound would never finish these.
test.each(["a", " ", "baterie ", "factura e ", "\u0301\u0323", "\0\ud800"])(
  "finds a report after a megabyte of %j",
  (filler) => {
    expect(findDanger(`${filler.repeat(2 ** 20 / filler.length)} tűz van`)?.words).toBe("tuz");
  },
);
