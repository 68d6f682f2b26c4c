import { SIDES, type SideName } from "../intervals.ts";
import { wordsOf } from "./words.ts";

const SIDE_WORDS: Record<SideName, RegExp> = {
  distributor: /\b(distribu\w*|distr?|dso|retele\w*|deer|delgaz)\b/,
  gateway: /\b(gateways?|gw)\b/,
};
const POD = /(?<![a-z0-9])RO\d{3}[a-z0-9]{5,}/i;
const DATE =
  /(?<![a-z0-9])(20\d\d[-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d)?|([0-3]\d\.)?(0[1-9]|1[0-2])\.20\d\d)(?![a-z0-9])/gi;

/** What a file's path says about it. */
export interface Name {
  side: SideName | undefined;
  meter: string | undefined;
  /** Whether `meter` is a point of delivery's code, and so certainly a meter's id. */
  isPod: boolean;
  /** Whether `meter` is just the name of the file's folder, and looks like no id. */
  isFolder: boolean;
  /** The digits of any dates, which tell one month's pair from the next. */
  dates: string;
}

export function readName(path: string): Name {
  const nearestFirst = path
    .split(/[\\/]/)
    .map((part) => part.replace(/\.[a-z]{3,4}$/i, ""))
    .reverse();
  const near = nearestFirst.slice(0, 3);
  const pod = near.map((part) => POD.exec(part)?.[0].toUpperCase()).find(Boolean);
  const [own, folder] = nearestFirst.slice(0, 2).map(meterIn);
  return {
    side: near.map(sideIn).find(Boolean),
    meter: pod ?? (own || folder || undefined),
    isPod: pod !== undefined,
    isFolder: !pod && !own && !(folder && /^\d{5,}$/.test(nearestFirst[1] ?? "")),
    dates: near.map((part) => part.match(DATE)?.join("").replace(/\D/g, "")).find(Boolean) ?? "",
  };
}

function sideIn(part: string): SideName | undefined {
  const sides = SIDES.filter((side) => SIDE_WORDS[side].test(wordsOf(part)));
  return sides.length === 1 ? sides[0] : undefined;
}

/** A long number if there is one, else all that is not a date or a side. */
function meterIn(part: string): string {
  const tokens = part
    .replace(/\(\d+\)/g, " ")
    .replace(DATE, " ")
    .split(/[^\p{L}\p{N}]+/u)
    .filter((token) => token && !sideIn(token));
  const long = tokens.filter((token) => /\d{5}/.test(token));
  return (long.length > 0 ? long : tokens).join("-").slice(0, 100);
}
