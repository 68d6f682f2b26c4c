import { counted, SIMULATED_NOTICE } from "./output.ts";

const en = {
  figure: (figure: string | number): string => String(figure),
  day: (day: string): string => day,
  range: (from: string, to: string): string => `${from} to ${to}`,
  cases: (count: number): string => counted(count, "case"),
  routes: (routes: string, open: string): string =>
    `Routes: ${routes || "none yet"}${open && `. Still open: ${open}`}`,
  names: {
    template: "template",
    model: "model",
    human: "human",
    none: "none",
    active: "active",
    deferred: "deferred",
    sleeping: "sleeping",
    waiting: "with a person",
  },
  bases: { measured: "measured", assumed: "assumed", simulated: "simulated", mixed: "partly measured" },
  cost: "Model cost",
  costNote: (usd: string, calls: number, basis: string): string =>
    `$${usd} for ${counted(calls, "call")}; ${basis}`,
  presumed: (usd: string): string => `measured, but for $${usd} presumed`,
  cache: ["Cache saved", "net of its writes; already off the model cost"],
  spent: "Operator time",
  partlyMeasured: (minutes: string): string => `${minutes} min measured, the rest assumed`,
  saved: "Time saved",
  savedNote: (money: string): string => `worth ${money}, net of the operator's own; assumed`,
  net: ["Net", "time saved less model cost"],
  avoided: ["Money avoided", "as approved by a person; not part of the net"],
  held: (replies: number, back: number): string =>
    `Automatic answers: ${replies}, of which ${back} gave their minutes back.`,
  lot: (replies: number, [share, low, high]: string[]): string =>
    `Of ${replies} drawn at random and labelled, ${share} held (95% interval: ${low} to ${high}).`,
  noLot: "Label the random sample to learn what share holds.",
  headings: {
    tenant: "tenant",
    flow: "flow",
    model: "model",
    step: "step",
    calls: "calls",
    cases: "cases",
    cost: "cost $",
    spent: "min spent",
    saved: "min saved",
    expected: "expected $",
    actual: "actual $",
    ratio: "actual/expected",
  },
  applied: (thresholds: string): string =>
    `Measured thresholds now override the config: ${thresholds}. See "worthit calibrate --status".`,
  simulated: SIMULATED_NOTICE,
};

export type ReportWords = typeof en;

const ro: ReportWords = {
  figure: (figure) => String(figure).replace(".", ","),
  day: (day) => day.split("-").reverse().join("."),
  range: (from, to) => `${from} – ${to}`,
  cases: (count) => `cazuri: ${count}`,
  routes: (routes, open) => `Rezolvate: ${routes || "încă niciunul"}${open && `. Încă deschise: ${open}`}`,
  names: {
    template: "prin șablon",
    model: "de un model",
    human: "de o persoană",
    none: "fără răspuns",
    active: "în lucru",
    deferred: "pentru la noapte",
    sleeping: "în așteptare",
    waiting: "la o persoană",
  },
  bases: { measured: "măsurat", assumed: "presupus", simulated: "simulat", mixed: "măsurat în parte" },
  cost: "Costul modelelor",
  costNote: (usd, calls, basis) => `$${usd}, apeluri: ${calls}; ${basis}`,
  presumed: (usd) => `măsurat, în afară de $${usd} presupuși`,
  cache: ["Economie din cache", "după scrieri; deja scăzută din cost"],
  spent: "Timpul operatorilor",
  partlyMeasured: (minutes) => `${minutes} min măsurate, restul presupuse`,
  saved: "Timp economisit",
  savedNote: (money) => `valorează ${money}, după timpul operatorilor; presupus`,
  net: ["Net", "timpul economisit, minus costul modelelor"],
  avoided: ["Sume evitate", "așa cum le-a aprobat o persoană; nu intră în net"],
  held: (replies, back) => `Răspunsuri automate: ${replies}, dintre care și-au pierdut minutele: ${back}.`,
  lot: (replies, [share, low, high]) =>
    `Din ${replies} trase la sorți și etichetate, ${share} au rămas valabile (interval de 95%: ${low} – ${high}).`,
  noLot: "Etichetați eșantionul aleatoriu ca să aflați câte rămân valabile.",
  headings: {
    tenant: "client",
    flow: "flux",
    model: "model",
    step: "pas",
    calls: "apeluri",
    cases: "cazuri",
    cost: "cost $",
    spent: "min lucrate",
    saved: "min economisite",
    expected: "estimat $",
    actual: "real $",
    ratio: "real/estimat",
  },
  applied: (thresholds) =>
    `Praguri măsurate înlocuiesc acum configurația: ${thresholds}. Vedeți "worthit calibrate --status".`,
  simulated: "Simulat: modelele sunt înlocuitori locali și nu s-au cheltuit bani.",
};

export const REPORT_WORDS = { en, ro };
