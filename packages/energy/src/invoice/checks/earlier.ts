import type { Records } from "@worthit/flow";
import Big from "big.js";
import { digestOf } from "../../records.ts";
import { type Invoice, identityOf, type Party, printed, sum, TYPE } from "../fields.ts";
import { type Found, isRepeat } from "../findings.ts";
import { type Entry, entryOf, join, numberOf, standing } from "../register.ts";
import { checkQuantities } from "./quantities.ts";

interface EarlierLookup {
  invoice: Invoice;
  entry: Entry;
  /** The numbers of the invoices that this one changes. */
  originals: string[];
  records: Records;
  /** The name of one of this supplier's lists. */
  list(kind: "copies" | "corrections" | "credits" | "periods" | "days", ...key: unknown[]): string;
}

/** Registers the invoice, and compares it with those that came before. It is safe to run again. */
export async function checkEarlier(
  invoice: Invoice,
  supplier: Party,
  caseId: string,
  records: Records,
  modelRead: boolean,
): Promise<Found[]> {
  // An invoice of this type is never paid, so it is not registered, and cannot make the real invoice look like a
  // duplicate.
  if (invoice.typeCode === TYPE.information) return [];
  const lookup: EarlierLookup = {
    invoice,
    entry: entryOf(invoice, caseId),
    originals: [...new Set(invoice.corrects.map(numberOf))],
    records,
    list: (kind, ...key) => `${kind}/${digestOf(identityOf(supplier), ...key)}`,
  };
  const copies = await checkCopies(lookup);
  if (isRepeat(copies)) return copies;
  const changes =
    invoice.typeCode === TYPE.corrected ? await checkCorrection(lookup) : await checkOrdinary(lookup);
  const quantities = await checkQuantities(invoice, supplier, caseId, records);
  return [
    ...copies,
    ...changes,
    ...(await checkSameDay(lookup, modelRead)),
    ...(await checkCredit(lookup)),
    ...quantities,
  ];
}

const about = ({ caseId }: Entry): string => JSON.stringify(caseId);

async function checkCopies({ invoice, entry, records, list }: EarlierLookup): Promise<Found[]> {
  // Credit notes may have their own series of numbers, so one does not clash with a demand for money.
  const otherSeries = (a: Entry, b: Entry): boolean => a.creditNote && Big(b.gross).gt(0);
  const all = await join(records, list("copies", entry.number), entry);
  const copies = all.filter((other) => !otherSeries(entry, other) && !otherSeries(other, entry));
  const live = copies.filter(({ rejected }) => !rejected);

  const same = live.find(({ content }) => content === entry.content);
  if (same) {
    const message = {
      en: `The same invoice already came, as case ${about(same)}. Decide on it there: this copy pays nothing.`,
      ro: `Aceeași factură a sosit deja, în cazul ${about(same)}. Decideți acolo: pentru această copie nu se plătește nimic.`,
    };
    return [{ code: "duplicate", message, copy: "repeat", caseId: same.caseId }];
  }
  const rival = live.at(-1);
  if (rival) {
    if (invoice.typeCode === TYPE.corrected) return [];
    const message = {
      en: `An invoice with this number but other content came as case ${about(rival)}, for ${rival.gross} ${rival.currency}. Approve at most one.`,
      ro: `O factură cu același număr, dar cu alt conținut, a sosit în cazul ${about(rival)}, de ${rival.gross} ${rival.currency}. Aprobați cel mult una.`,
    };
    return [{ code: "duplicate", message, copy: "conflict", caseId: rival.caseId }];
  }
  const last = copies.at(-1);
  if (!last) return [];
  const isSame = last.content === entry.content;
  const message = {
    en: `This number was rejected as case ${about(last)}, and has come again ${isSame ? "unchanged" : "changed"}.`,
    ro: `Acest număr a fost respins în cazul ${about(last)}, iar factura a sosit din nou, ${isSame ? "neschimbată" : "schimbată"}.`,
  };
  return [{ code: "rejected_before", message, caseId: last.caseId }];
}

/** The standing invoices with these numbers, each in its latest version. */
async function originalsOf({ entry, records, list }: EarlierLookup, numbers: string[]): Promise<Entry[]> {
  const found: Entry[] = [];
  for (const number of numbers) {
    const versions = await standing(records, list("copies", number));
    found.push(
      ...versions.filter(({ caseId, gross }) => caseId !== entry.caseId && Big(gross).gt(0)).slice(-1),
    );
  }
  return found;
}

/** Suppliers use type 384 both to restate an invoice and to bill a difference, and only a person can tell which. */
async function checkCorrection(lookup: EarlierLookup): Promise<Found[]> {
  const { entry, originals, records, list } = lookup;
  for (const number of originals) await join(records, list("corrections", number), entry);
  const [original] = await originalsOf(lookup, [...originals, entry.number]);
  const known = original
    ? {
        en: `The original came as case ${about(original)}, for ${original.gross} ${original.currency}.`,
        ro: `Originalul a sosit în cazul ${about(original)}, de ${original.gross} ${original.currency}.`,
      }
    : {
        en: "No standing original is on record here.",
        ro: "Aici nu este înregistrat niciun original valabil.",
      };
  const message = {
    en: `This corrects an earlier invoice. ${known.en} If that was paid, approve only the difference.`,
    ro: `Corectează o factură anterioară. ${known.ro} Dacă aceea a fost plătită, aprobați doar diferența.`,
  };
  return [{ code: "corrected_invoice", message, caseId: original?.caseId }];
}

async function checkOrdinary({ invoice, entry, records, list }: EarlierLookup): Promise<Found[]> {
  const findings: Found[] = [];
  const [correction] = await standing(records, list("corrections", entry.number));
  if (correction && !entry.creditNote) {
    const message = {
      en: `A correction of this invoice already came, as case ${about(correction)}.`,
      ro: `O corecție a acestei facturi a sosit deja, în cazul ${about(correction)}.`,
    };
    findings.push({ code: "superseded", message, caseId: correction.caseId });
  }

  const { period } = invoice;
  const alike = period
    ? await join(records, list("periods", period, entry.gross, entry.currency), entry)
    : [];
  const twin = alike.find(({ rejected, number }) => !rejected && number !== entry.number);
  if (twin) {
    const message = {
      en: `This supplier billed the same amount for the same period under another number, in case ${about(twin)}.`,
      ro: `Furnizorul a facturat aceeași sumă, pe aceeași perioadă, sub alt număr, în cazul ${about(twin)}.`,
    };
    findings.push({ code: "possible_duplicate", message, caseId: twin.caseId });
  }
  return findings;
}

/** A model may copy a number otherwise than the e-invoice has it. So where one has read either, the day and the amount decide. */
async function checkSameDay(
  { invoice, entry, records, list }: EarlierLookup,
  modelRead: boolean,
): Promise<Found[]> {
  const listOf = (read: boolean): string =>
    list("days", read, invoice.issueDate, entry.gross, entry.currency);
  const alike = await join(records, listOf(modelRead), entry);
  const rivals = [
    ...(modelRead ? alike.filter(({ rejected }) => !rejected) : []),
    ...(await standing(records, listOf(!modelRead))),
  ];
  const twin = rivals.find(({ number }) => number !== entry.number);
  if (!twin) return [];
  const message = {
    en: `This supplier billed the same amount on the same day in case ${about(twin)}, and a model may have misread one of the numbers.`,
    ro: `Furnizorul a facturat aceeași sumă, în aceeași zi, în cazul ${about(twin)}, iar un model poate să fi citit greșit unul dintre numere.`,
  };
  return [{ code: "possible_duplicate", message, caseId: twin.caseId }];
}

async function checkCredit(lookup: EarlierLookup): Promise<Found[]> {
  const { entry, originals, records, list } = lookup;
  if (Big(entry.gross).gte(0) || originals.length === 0) return [];
  const before = await join(records, list("credits", originals.toSorted()), entry);
  const credits = [entry, ...before.filter(({ rejected, number }) => !rejected && number !== entry.number)];
  const billed = await originalsOf(lookup, originals);
  if (
    billed.length < originals.length ||
    [...billed, ...credits].some(({ currency }) => currency !== entry.currency)
  )
    return [];

  const total = (entries: Entry[]): Big => sum(entries.map(({ gross }) => gross)).abs();
  const excess = total(credits).minus(total(billed));
  if (excess.lte(0)) return [];
  const message = {
    en: `Credits of ${printed(total(credits))} ${entry.currency} in all exceed the ${printed(total(billed))} that was billed.`,
    ro: `Stornările, în total de ${printed(total(credits))} ${entry.currency}, depășesc suma facturată, de ${printed(total(billed))}.`,
  };
  return [{ code: "credit_above_original", message, atStake: printed(excess) }];
}
