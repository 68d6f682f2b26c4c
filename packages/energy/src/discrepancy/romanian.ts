import { ROMANIAN_NAMES } from "./cause.ts";

/** For the console: this flow's sentences, each without its full stop, and its names. */
export const romanian: Record<string, string> = {
  "It is closed, as too small for a person's time": "Se închide, fiind prea mic pentru timpul unei persoane",
  "A person decides": "Decide o persoană",
  "{} {} the proposal": "{} a {} propunerea",
  "No pattern was found, and the totals are within the tolerance":
    "Nu s-a găsit niciun tipar, iar totalurile sunt în toleranță",
  "No money moves": "Nu se schimbă nicio sumă",
  "The {} was not compared, since a side has none":
    "Nu s-a comparat {}, fiindcă lipsește la una dintre părți",
  "There is no priced difference for a model to explain":
    "Nu există o diferență în bani pe care să o explice un model",
  "There was no triage ({})": "Nu a existat triaj ({})",
  "There was no analysis ({})": "Nu a existat o analiză ({})",
  "Claude has drafted a proposal": "Claude a pregătit o propunere",

  // The reader's options
  "The price of a kWh: 1.30, or import=1.30,export=0.45": "Prețul unui kWh: 1,30 sau import=1.30,export=0.45",
  "The meter's id, if the names of the two files do not give it":
    "Codul contorului, dacă nu reiese din numele fișierelor",
  "A layout that settings.meters.layouts names": "Un format numit în configurație",
  "Like all options below, it can be for one side: gateway=shelly":
    "Ca toate câmpurile următoare, poate fi dat pentru o singură parte: gateway=shelly",
  "kWh, Wh, MWh, or average kW, W or MW": "kWh, Wh, MWh sau puterea medie în kW, W ori MW",
  "The time zone of timestamps without an offset (default: the config's)":
    "Fusul orar al orelor din fișier (implicit, cel din configurație)",
  "Whether a timestamp marks the start or the end of its interval":
    "Dacă ora arată începutul (start) sau sfârșitul (end) intervalului",
  "The order in a date such as 01/02/2026: dmy or mdy":
    "Ordinea într-o dată ca 01/02/2026: dmy (ziua prima) sau mdy",
  "The decimal mark in a number such as 1.234: point or comma":
    "Semnul zecimal într-un număr ca 1.234: point (punct) sau comma (virgulă)",
  "The timestamp's column, by name or number": "Coloana cu ora, după nume sau număr",
  "The column of energy taken from the grid, by name or number, or none":
    "Coloana energiei preluate din rețea, după nume sau număr, ori none",
  "3+4 adds two": "3+4 adună două coloane",
  "The column of energy given to the grid, by name or number, or none":
    "Coloana energiei livrate în rețea, după nume sau număr, ori none",
  "For a file of one series that does not say: import or export":
    "Pentru un fișier cu o singură serie: import sau export",
  "Whether values are for each interval, or a running index":
    "Dacă valorile sunt pe interval (interval) sau indexuri (index)",
  "How Q1, Q2… count on the day that the clocks change: elapsed or clock":
    "Cum se numără Q1, Q2… la schimbarea orei: elapsed sau clock",

  // The reader's refusals
  "Give {}": "Completați {}",
  "Use {}": "Folosiți {}",
  "Check {}": "Verificați {}",
  "{} or {}": "{} sau {}",
  "{}, or {}": "{} sau {}",
  "the file's {}": "{} al fișierului",
  "The files do not say what a kWh costs": "Fișierele nu spun cât costă un kWh",
  '{} cannot be "{}"': "{} nu poate fi „{}”",
  "{} fits several layouts: {}": "{} se potrivește cu mai multe formate: {}",
  "{} files are for meter {}": "{} fișiere sunt pentru contorul {}",
  "Send one from the distributor and one from the gateway":
    "Trimiteți unul de la distribuitor și unul de la gateway",
  "It is not clear which is which": "Nu este clar al cui este fiecare",
  'Put "distributor" or "gateway" in a name, or send these two alone, in that order':
    "Puneți „distribuitor” sau „gateway” într-un nume ori trimiteți-le doar pe acestea două",
  "There is no {} file for meter {}": "Lipsește fișierul {} pentru contorul {}",
  "There is no {} file to go with it, and no meter id in its name":
    "Lipsește fișierul {}, iar numele nu conține codul contorului",
  "gateway's": "gateway-ului",
  "distributor's": "distribuitorului",
  second: "pereche",
  "--meter names the meter of one pair": "--meter numește contorul unei singure perechi",
  "With more files, their names give the meters": "La mai multe fișiere, contoarele reies din nume",
  "its timestamps may mark the start or the end of each interval":
    "orele pot arăta fie începutul, fie sfârșitul intervalelor",
  "it is not clear which of {} is the {}": "nu este clar care dintre {} este {}",
  timestamp: "ora",
  "{}: a name, a number or none": "{}: un nume, un număr sau none",
  "{} could each be the {}": "oricare dintre {} ar putea fi {}",
  "column {} has several units": "coloana {} are mai multe unități",
  "column {} has no unit": "coloana {} nu are unitate",
  "Give its unit ({}), as in {}": "Dați unitatea ({}), de exemplu {}",
  "Keep one in a file": "Păstrați una singură în fișier",
  "column {} cannot be an index in {}": "coloana {} nu poate fi un index în {}",
  "column {} keeps rising, like a meter's index": "coloana {} crește mereu, ca un index",
  "If it is one, give {}": "Dacă este un index, completați {}",
  "column {} falls {} times, which an index does not": "coloana {} scade de {} ori, ceea ce un index nu face",
  "If each value is one interval's, give {}": "Dacă fiecare valoare este a unui interval, completați {}",
  "{} is not a date and time": "{} nu este o dată cu oră",
  "Write it as 2026-09-30 14:15, or check {}": "Scrieți-o ca 2026-09-30 14:15 sau verificați {}",
  "{} may have its day or its month first": "{} poate începe fie cu ziua, fie cu luna",
  "{} never happened in {}, where the clocks went forward":
    "{} nu a existat în {}, unde ceasul s-a dat înainte",
  "{} happened twice in {}, but is not in the file twice":
    "{} a existat de două ori în {}, dar apare o singură dată în fișier",
  "if it is {}, that hour will count as missing": "dacă este {}, acea oră va conta ca lipsă",
  "{} may have a decimal mark or a thousands mark": "{} poate avea fie semn zecimal, fie separator de mii",
  "{} is not a number": "{} nu este un număr",
  "Leave a missing value empty": "Lăsați goală o valoare care lipsește",
  "{} is negative": "{} este negativ",
  "Import and export each need their own column of positive values":
    "Energia preluată și cea livrată au nevoie de câte o coloană cu valori pozitive",
  "{} is too large for a meter's value": "{} este prea mare pentru un contor",
  "{} has {} cells, and the header has {}": "{} are {} celule, iar antetul are {}",
  "lines {} and {} are more than three years apart": "liniile {} și {} sunt la peste trei ani distanță",
  "Check their dates, or split the file": "Verificați datele sau împărțiți fișierul",
  "it has no import or export values": "nu are valori de energie preluată sau livrată",
  "line {} is not a whole number of {}-minute intervals after line {}":
    "linia {} nu este la un număr întreg de intervale de {} minute după linia {}",
  "lines {} and {}, like many others, give one time two values":
    "liniile {} și {}, ca multe altele, dau două valori pentru aceeași oră",
  "Keep one meter in a file, and one row for each time":
    "Păstrați un contor în fișier și un rând pentru fiecare oră",
  "several of its sheets have meter values": "mai multe foi au valori de contor",
  "no table of meter values was found": "nu s-a găsit un tabel cu valori de contor",
  "It needs a header row, then rows with a date such as 2026-09-30 14:15":
    "Este nevoie de un antet, apoi de rânduri cu o dată ca 2026-09-30 14:15",
  "the workbook cannot be read": "registrul de lucru nu poate fi citit",
  "Save it again, or as CSV": "Salvați-l din nou sau ca CSV",
  "the file is empty": "fișierul este gol",
  "the CSV is broken after line {}": "fișierul CSV este stricat după linia {}",
  "only some of its columns are indexes": "doar unele coloane sunt indexuri",
  "{}, and a row must be a day, an hour or an even part of one":
    "{}, iar un rând trebuie să fie o zi, o oră sau o parte exactă dintr-o oră",
  "its rows are {} minutes apart": "rândurile sunt la {} minute distanță",
  "it has only one timestamp": "are o singură oră",
  "Export it in such intervals": "Exportați-l pe astfel de intervale",
  "it does not say which way its energy went": "nu spune în ce sens a mers energia",
  "it has no EA or EAP row": "nu are niciun rând EA sau EAP",
  "line {} has no unit": "linia {} nu are unitate",
  "Give it, as in {}": "Dați-o, de exemplu {}",

  // Names
  discrepancy: "diferență de contor",
  reconcile: "comparare",
  diagnosis: "diagnostic",
  analysis: "analiză",
  task: "sarcină",
  repeat: "repetare",
  release: "eliberare",
  route: "rută",
  register: "înregistrare",
  decided: "decis",
  correction: "corecție",
  price: "preț",
  meter: "contor",
  layout: "format",
  unit: "unitate",
  zone: "fus orar",
  stamp: "ora marchează",
  dates: "ordinea datei",
  decimal: "semn zecimal",
  time: "coloana orei",
  import: "energia preluată",
  export: "energia livrată",
  direction: "sens",
  values: "valori",
  dst: "schimbarea orei",
  period: "perioadă",
  cause: "cauză",
  evidence: "dovezi",
  action: "acțiune",
  difference: "diferență",
  "disputed kwh": "kWh contestați",
  "at stake": "în joc",
  totals: "totaluri",
  "distributor kwh": "kWh la distribuitor",
  "gateway kwh": "kWh la gateway",
  "difference kwh": "diferență, în kWh",
  "tolerance kwh": "toleranță, în kWh",
  "import difference kwh": "diferență preluată, kWh",
  "export difference kwh": "diferență livrată, kWh",
  "min amount": "sumă minimă",
  "proposed before": "propusă anterior",
  "request correction": "cere o corecție",
  "request real reading": "cere o citire reală",
  "request meter test": "cere verificarea contorului",
  "request missing values": "cere valorile lipsă",
  "check gateway": "verifică gateway-ul",
  "no action": "nimic de făcut",
  ...ROMANIAN_NAMES,
  ...Object.fromEntries(
    Object.entries(ROMANIAN_NAMES).map(([code, name]) => [code.replaceAll("_", " "), name]),
  ),
};
