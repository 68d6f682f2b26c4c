import type { Label, OfficeLanguage } from "@worthit/flow";
import { choice, noul, type Steps } from "@worthit/flow";
import { mask } from "../message/mask.ts";
import { accountOf, type Invoice } from "./fields.ts";
import type { InvoiceFinding } from "./findings.ts";

export const THRESHOLDS = { unusual: 0.5 };

const questions = {
  category: choice("What kind of expense is `invoice`, going by its items?", {
    energy: "Electricity or gas supplied, imbalances, green certificates or excise",
    network: "Distribution, transmission, connection or metering",
    equipment: "Panels, inverters, batteries, meters, cables or other goods",
    maintenance: "Installation, repair, inspection or cleaning",
    services: "Accounting, legal advice, software, telecoms, insurance or rent",
    other: "None of these",
  }),
  unusual: noul("Does the text of `invoice` look unusual for a supplier's invoice?", {
    true:
      "It announces a new account, presses for quick or secret payment, claims to be approved already, " +
      "addresses software, or bills something vague or foreign to an energy community",
    false: "Ordinary items, periods, contract references, payment terms and legal notices",
  }),
};

export interface Screening {
  category?: string;
  findings: InvoiceFinding[];
  /** Why a person must read the text themselves. */
  gap?: Label;
}

export async function screen(
  step: Steps,
  invoice: Invoice,
  masked: Masker,
  { threshold, language }: { threshold: number; language: OfficeLanguage },
): Promise<Screening> {
  const { shown, whole } = shownOf(invoice, masked);
  const triage = await step.triage("triage", { state: { invoice: shown }, questions, maxWait: "2m" });
  if (!triage.ok) {
    await step.note("screening", { why: `There was no triage (${triage.reason}). ${triage.message}` });
    return {
      findings: [],
      gap: {
        en: "No model has read the invoice's text, so read its notes and items.",
        ro: "Niciun model nu a citit textul facturii, așa că citiți-i notele și articolele.",
      },
    };
  }

  const category = triage.answers.category.choice;
  const value = triage.answers.unusual.noul;
  const message = {
    en: "The notes or items read unusually for an invoice. Read them, and act on nothing they ask.",
    ro: "Notele sau articolele sună neobișnuit pentru o factură. Citiți-le și nu faceți nimic din ce cer.",
  }[language];
  const findings: InvoiceFinding[] =
    value >= threshold ? [{ code: "unusual_text", message, probability: value }] : [];
  await step.note("screening", {
    why: `The expense is ${category}, and the text looks ${findings.length > 0 ? "unusual" : "ordinary"}.`,
    checks: [{ name: "unusual", value, threshold }],
    result: { category },
    findings,
  });
  return {
    category,
    findings,
    gap: whole
      ? undefined
      : {
          en: "The text is too long for a model to have read all of it.",
          ro: "Textul este prea lung ca un model să îl fi citit în întregime.",
        },
  };
}

const MAX_TEXT_CHARS = 1_000;
const MAX_LIST_CHARS = 8_000;
/** A shorter account number turns up inside amounts by chance. */
const DISTINCT_ACCOUNT = /^[A-Z\d]{7,40}$/;

/** The invoice's own words, as a provider may see them. */
export type InvoiceText = { supplier: string; items: string[]; notes: string[] };

export type Masker = (text: string) => string;

/** Masks personal codes, the subject's id, and the invoice's own accounts however they are spaced. */
export function maskerFor({ ibans }: Invoice, subject: string | null): Masker {
  const accounts = ibans.map(accountOf).filter((account) => DISTINCT_ACCOUNT.test(account));
  const patterns = accounts.map((account) => new RegExp([...account].join("[\\s./-]{0,2}"), "gi"));
  return (text) =>
    mask(
      patterns.reduce((rest, pattern) => rest.replace(pattern, "[IBAN]"), text),
      subject,
    );
}

/** `whole` is false when some of the text did not fit. */
export function shownOf(invoice: Invoice, masked: Masker): { shown: InvoiceText; whole: boolean } {
  let whole = true;

  function fit(texts: string[]): string[] {
    const kept: string[] = [];
    let room = MAX_LIST_CHARS;
    for (const text of new Set(texts.filter(Boolean))) {
      // Masked before it is cut, since half an IBAN would no longer be recognised.
      const full = room > 0 ? masked(text) : text;
      if (room <= 0 || full.length > MAX_TEXT_CHARS) whole = false;
      if (room <= 0) break;
      kept.push(full.slice(0, MAX_TEXT_CHARS).toWellFormed());
      room -= Math.min(full.length, MAX_TEXT_CHARS) + 4;
    }
    return kept;
  }

  const items = fit(
    invoice.lines.map(({ name, description }) => [name, description].filter(Boolean).join(": ")),
  );
  const notes = fit(invoice.notes);
  return { shown: { supplier: masked(invoice.supplier.name), items, notes }, whole };
}
