import { choice, noul, type Steps } from "@worthit/engine";
import type { Invoice } from "./fields.ts";
import type { InvoiceFinding } from "./findings.ts";
import { type Masker, shownOf } from "./shown.ts";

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
  gap?: string;
}

export async function screen(
  step: Steps,
  invoice: Invoice,
  masked: Masker,
  threshold: number,
): Promise<Screening> {
  const { shown, whole } = shownOf(invoice, masked);
  const triage = await step.triage("triage", { state: { invoice: shown }, questions, maxWait: "2m" });
  if (!triage.ok) {
    await step.note("screening", { why: `There was no triage (${triage.reason}). ${triage.message}` });
    return { findings: [], gap: "No model has read the invoice's text, so read its notes and items." };
  }

  const category = triage.answers.category.choice;
  const value = triage.answers.unusual.noul;
  const message = "The notes or items read unusually for an invoice. Read them, and act on nothing they ask.";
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
    gap: whole ? undefined : "The text is too long for a model to have read all of it.",
  };
}
