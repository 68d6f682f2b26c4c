// What the names of columns, registers and titles say. The patterns match `wordsOf`.

import type { ByDirection, Direction } from "../intervals.ts";
import { DIRECTIONS } from "../intervals.ts";
import { UNITS, type Unit } from "./options.ts";

/**
 * Text as lower-case words without diacritics, with one space between them. The registers A+ and A− become
 * EA and EAP, and a unit is one word however it is spaced, so that "k Wh" is not taken for Wh.
 */
export function wordsOf(text: string): string {
  return text
    .replace(/(?<![\p{L}\d])(?:E?A\+|\+A(?!\p{L}))/gu, " EA ")
    .replace(/(?<![\p{L}\d])(?:E?A[-−](?![\p{L}\d])|[-−]A(?!\p{L}))/gu, " EAP ")
    .replace(/(?<=[a-z]{3})(?=[A-Z])/g, " ")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, " ")
    .replace(/\b(?:([km]) ?)?w ?(h?)\b/g, "$1w$2")
    .trim();
}

export const START = /\b(start\w*|begin\w*|from|inceput\w*|initial\w*|de la|von|van|od|inicio|debut)\b/;
export const END = /\b(end|ending|to|until|sfarsit\w*|final\w*|pana|bis|tot|do|fim|fin)\b/;
export const TIME = /\b(date|data|datum|day|zi|ziua|time\w*|timp|ora|zeit\w*|moment)\b/;
export const INDEX = /\b(index\w*|cumula\w*|[12] 8 \d|zahlerstand|meterstand|lifetime)\b/;
export const NOT_ENERGY = /\b([km]?varh?|k?vah?|reactiv\w*|er[ic]?p?|price|pret|cost|lei|ron|eur)\b/;
export const METER =
  /^(?:cod(?:ul)? |id |nr )?(?:pod|ean|cpe|cups|nmi|mpan|nlc|meter|metering ?point|contor|loc (?:de )?consum)(?: (?:id|code|cod|nr|number))?$/;

const DIRECTION: ByDirection<RegExp> = {
  import:
    /\b(import\w*|grid supply|from grid|purchased?|preluat\w*|preluare|absorbit\w*|ea|1 8 \d|afname|(netz)?bezug|odber|prelevat\w*|prelievo|soutirage|vetelez\w*)\b/,
  export:
    /\b(export\w*|feed ?in|to grid|returned|inje[ck]\w*|livrat\w*|livrare|eap|2 8 \d|teruglevering|(netz)?einspeisung|dodavka|immess\w*|immissione|betaplal\w*)\b/,
};
const CONSUMPTION = /\b(consum\w*|verbrauch|verbruik|fogyasztas)\b/;
const PRODUCTION = /\b(generat\w*|produc\w*|produs\w*|pv|solar|yield|erzeugung)\b/;

/** The names among some that stand for each direction. A name that has words for both stands for neither. */
export function byDirectionAmong<Named extends { words: string }>(all: Named[]): ByDirection<Named[]> {
  const energies = all.filter(({ words }) => !NOT_ENERGY.test(words));
  const exports = energies.filter(({ words }) => DIRECTION.export.test(words));
  const having = (pattern: RegExp): Named[] => energies.filter(({ words }) => pattern.test(words));
  const hasProduction = having(PRODUCTION).length > 0;
  const imports = [
    having(DIRECTION.import),
    // Beside a production column, consumption is the house's own and not what came from the grid.
    hasProduction
      ? []
      : having(CONSUMPTION).filter(({ words }) => !/\b(self|auto|own|propriu|loc)\b/.test(words)),
    // Shelly's meters call the import their active energy, beside the returned.
    having(/\breturned\b/).length > 0
      ? having(/\bactive energy\b/).filter((one) => !exports.includes(one))
      : [],
  ].find((named) => named.length > 0);
  const isOfBoth = (one: Named): boolean => exports.includes(one) && (imports ?? []).includes(one);
  return {
    import: (imports ?? []).filter((one) => !isOfBoth(one)),
    export: exports.filter((one) => !isOfBoth(one)),
  };
}

export function directionIn(words: string): Direction | undefined {
  const found = byDirectionAmong([{ words }]);
  return DIRECTIONS.find((direction) => found[direction].length > 0);
}

/** The one unit that the words name. */
export function unitIn(words: string): Unit | undefined {
  const [unit, other] = UNITS.filter((known) => words.split(" ").includes(known.toLowerCase()));
  return other ? undefined : unit;
}

/** A tariff or a phase, which is one part of a direction's energy. */
const PART =
  /\b(t ?[1-4]|(?:tarif+|rate|phase|faza|zona) [1-4abc]|l[1-3]|[1-4]|low|high|normal|day|night|zi|noapte|dag|nacht|dal|(?:off )?peak|varf|gol|ht|nt|vt)\b/g;

/** Whether these are the parts of one quantity: their names differ, and only in a tariff or a phase. */
export function areParts(all: { words: string }[]): boolean {
  const names = all.map(({ words }) => words.replace(/\b[12] 8 0\b/, "total"));
  const stems = names.map((words) => words.replace(PART, "#"));
  return new Set(stems).size === 1 && new Set(names).size === all.length;
}

export const isWhole = ({ words }: { words: string }): boolean =>
  /\b[12] 8 0\b/.test(words) || words.replace(PART, "") === words;

/** The code of a Romanian point of delivery, in text as it is written. */
export const POD = /(?<![a-z0-9])RO\d{3}[a-z0-9]{5,}/i;
