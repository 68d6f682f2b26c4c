import type { MessageData, Statement } from "./data.ts";

export interface DemoEvent {
  id: string;
  type: "message";
  subject: string;
  data: MessageData;
  defer?: boolean;
}

const september = (amountDue: string, givenKwh: number, receivedKwh: number, gridKwh: number): Statement => ({
  month: "2026-09",
  amountDue,
  givenKwh,
  receivedKwh,
  gridKwh,
});

const prosumer = { role: "prosumer", statement: september("111.91", 188, 96, 143) };
const smallRoof = { role: "prosumer", statement: september("58.20", 74, 31, 62) };
const bakery = { role: "consumer", statement: september("1234.56", 0, 402, 655) };
const flat = { role: "consumer", statement: september("139.75", 0, 48, 71) };

const DAY: (MessageData & { defer?: true })[] = [
  { text: "De ce am de plată 112 lei pe septembrie, când am produs 410 kWh?", member: prosumer },
  { text: "buna, am panouri si am produs destul, de ce am de plata 58 lei pe decont?", member: smallRoof },
  { text: "Cum funcționează împărțirea surplusului între vecini?", member: flat },
  { text: "Mulțumesc mult, acum e clar. O zi frumoasă!", member: prosumer },
  { text: "Îmi trimiteți, vă rog, o adeverință de membru și o copie după contract?", member: flat },
  { text: "Indexul trecut în decont e greșit, contorul arată 7310. Corectați, vă rog.", member: smallRoof },
  { text: "Din cutia bateriei iese fum si miroase urat, ce fac??", member: prosumer },
  { text: "Îmi explicați ce reprezintă suma de plată de 1.234,56 lei din decont?", member: bakery },
  { text: "My panels produced plenty in September, so why do I owe 58 lei?", member: smallRoof },
  { text: "Nu răspunde nimeni de două săptămâni, e bătaie de joc. Depun reclamație!", member: flat },
  { text: "Nu mai avem curent deloc în brutărie, e urgent, veniți imediat!", member: bakery },
  { text: "Miért kell ennyit fizetnem szeptemberben, ha termeltem is?", member: prosumer },
  { text: "Am schimbat banca. Noul meu cont este RO49 AAAA 1B31 0075 9384 0000.", member: smallRoof },
  { text: "Am produs mult și totuși factura pare umflată. De ce am de plată atât?", member: prosumer },
  { text: "E normal să producă panourile mai puțin când e înnorat?", member: smallRoof },
  { text: "Ce înseamnă, mai exact, să fii prosumator într-o comunitate de energie?" },
  { text: "Thanks a lot, all clear!", member: smallRoof },
  { text: "Cât de des ar trebui să curăț panourile de praf?", member: prosumer, defer: true },
  { text: "De ce aplicația de la invertor arată mai mult decât decontul?", member: smallRoof, defer: true },
  { text: "How does the sharing of surplus energy work at night?", member: flat, defer: true },
];

/** A day of invented messages that between them take every route. None is among the simulator's examples. */
export function demoDay(): DemoEvent[] {
  return DAY.map(({ defer, ...data }, index) => ({
    id: `m-${index + 1}`,
    type: "message",
    subject: `member-${index + 17}`,
    data: structuredClone(data),
    ...(defer && { defer }),
  }));
}
