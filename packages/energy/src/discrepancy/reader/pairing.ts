import type { Reading } from "@worthit/flow";
import type { SideName } from "../intervals.ts";
import { SIDES } from "../intervals.ts";
import { POD, wordsOf } from "./names.ts";
import { UnreadableFile } from "./refusal.ts";
import type { Sheet } from "./sheet.ts";
import { isWide } from "./wide.ts";

/** One meter's part of a file, or why the file cannot be read. */
export interface MeterFile {
  name: string;
  sheet: Sheet | UnreadableFile;
  /** The file has other meters too. */
  isPart: boolean;
}

export interface NamedFile extends MeterFile, Name {
  /** The meter that a file of one meter names inside. */
  stated?: string | undefined;
}

export interface FilePair extends Record<SideName, NamedFile> {
  kind: "pair";
  meter: string | undefined;
}

export function pairFiles(inputs: MeterFile[], meterGiven: boolean): (FilePair | Reading)[] {
  const files = inputs.map((file): NamedFile => {
    const name = readName(file.name);
    const stated = file.sheet instanceof UnreadableFile ? undefined : file.sheet.meter;
    // Only the distributor has many meters in one file.
    if (file.isPart)
      return {
        ...file,
        ...name,
        side: name.side ?? "distributor",
        meter: stated,
        isPod: true,
        isFolder: false,
      };
    return { ...file, ...name, stated };
  });
  const all = pairAll(files, meterGiven);
  // Folders tell several meters apart. The folder of a lone pair is only where it was saved.
  const [lone, ...others] = all.filter((found) => found.kind === "pair");
  if (lone?.distributor.isFolder && lone.gateway.isFolder && others.length === 0)
    lone.meter = lone.distributor.stated ?? lone.gateway.stated;
  // A distributor's file may have every meter of a street. Those that nobody has asked about are not missed.
  const used = new Set(
    all.flatMap((found) => (found.kind === "pair" && found.distributor.isPart ? found.distributor.name : [])),
  );
  return all.filter((found) => found.kind !== "unpaired" || !used.has(found.files[0] ?? ""));
}

function pairAll(files: NamedFile[], meterGiven: boolean): (FilePair | Reading)[] {
  const [first, second] = files;
  if (first && second && files.length === 2) {
    const twoMeters = new Set(files.flatMap((file) => podOf(file) ?? [])).size > 1;
    if (meterGiven || !twoMeters) {
      const pair = bySide(first, second) ?? (first.side ? undefined : pairOf(first, second));
      return pair ? [pair] : files.map(unpaired);
    }
  }
  const named = new Set(files.flatMap(({ meter }) => meter?.toUpperCase() ?? []));
  const keyOf = ({ meter, name, stated }: NamedFile): string =>
    stated && named.has(stated) ? stated : (meter?.toUpperCase() ?? stated ?? name);
  return groupBy(files, keyOf)
    .flatMap((group) => (group.length > 2 ? groupBy(group, ({ dates }) => dates) : [group]))
    .flatMap((group) => pairGroup(group));
}

const podOf = ({ isPod, meter, stated }: NamedFile): string | undefined =>
  isPod ? meter : stated && POD.test(stated) ? stated : undefined;

function pairGroup(group: NamedFile[]): (FilePair | Reading)[] {
  const [first, second] = group;
  if (!first || !second || (first.side && group.every(({ side }) => side === first.side)))
    return group.map(unpaired);
  const pair = group.length === 2 && bySide(first, second);
  if (pair) return [pair];
  const reason =
    group.length > 2
      ? `${group.length} files are for meter ${first.meter}. Send one from the distributor and one from the gateway.`
      : 'It is not clear which is which. Put "distributor" or "gateway" in a name, or send these two alone, in that order.';
  return [{ kind: "refused", files: group.map(({ name }) => name), reason }];
}

/** The files' names say which side is which. If they do not, the file in the wide format is the distributor's. */
function bySide(a: NamedFile, b: NamedFile): FilePair | undefined {
  if (a.side !== b.side)
    return a.side === "distributor" || b.side === "gateway" ? pairOf(a, b) : pairOf(b, a);
  const wide = [a, b].filter(({ sheet }) => !(sheet instanceof UnreadableFile) && isWide(sheet));
  if (wide.length !== 1) return undefined;
  return wide[0] === a ? pairOf(a, b) : pairOf(b, a);
}

/** A name that only one file has is a meter's id only if it looks like one. */
function pairOf(distributor: NamedFile, gateway: NamedFile): FilePair {
  const both = [distributor, gateway];
  const shared = distributor.meter?.toUpperCase() === gateway.meter?.toUpperCase() ? distributor : undefined;
  const named = shared ?? both.find(({ meter }) => /\d{5}/.test(meter ?? ""));
  return {
    kind: "pair",
    distributor,
    gateway,
    meter: podOf(distributor) ?? podOf(gateway) ?? named?.meter ?? distributor.stated,
  };
}

function unpaired({ name, meter, side }: NamedFile): Reading {
  const partner = { distributor: "gateway's", gateway: "distributor's", unknown: "second" }[
    side ?? "unknown"
  ];
  const reason = meter
    ? `There is no ${partner} file for meter ${meter}.`
    : `There is no ${partner} file to go with it, and no meter id in its name.`;
  return { kind: "unpaired", files: [name], reason };
}

function groupBy<T>(items: T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

const SIDE_WORDS: Record<SideName, RegExp> = {
  distributor: /\b(distribu\w*|distr?|dso|retele\w*|deer|delgaz)\b/,
  gateway: /\b(gateways?|gw)\b/,
};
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

function readName(path: string): Name {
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
