import { fold } from "../message/fold.ts";
import type { Party } from "./fields.ts";

/** An account or a tax code without its spacing. */
const compact = (code: string): string => code.toUpperCase().replace(/[\s.-]/g, "");

export const accountOf = (written: string): string => compact(written).replace(/^IBAN:?/, "");

/** The prefix shows only that a company is registered for VAT, so it may come and go. */
export const cuiOf = (written: string): string => compact(written).replace(/^RO/, "").replace(/^0+/, "");

const nameOf = (written = ""): string => fold(written).replace(/[^\p{L}\p{N}]/gu, "");

/** Thirteen zeros stand for a person who gave no code, and so identify nobody. */
export const identityOf = ({ cui = "", name }: Party): string => cuiOf(cui) || nameOf(name);

/** By tax code, and by name only where a side gives none. */
export function sameParty(one: Party, other: Party): boolean {
  const [a, b] = [cuiOf(one.cui ?? ""), cuiOf(other.cui ?? "")];
  return a && b ? a === b : nameOf(one.name) !== "" && nameOf(one.name) === nameOf(other.name);
}

/** A foreign prefix outweighs the address, and a party with neither is taken to be local. */
export function isRomanian({ cui = "", country = "RO" }: Party): boolean {
  return (/^[A-Z]{2}/.exec(compact(cui))?.[0] ?? country) === "RO";
}
