import type { HumanOptions, Label, OfficeLanguage } from "@worthit/flow";
import { inLanguage } from "@worthit/flow";
import { ANALYSIS_SAVES_MINUTES, type Analysis } from "./analysis.ts";
import { confirmedAccount } from "./checks/accounts.ts";
import { collectedBy, type Invoice, printed, signed, TYPE } from "./fields.ts";
import { holdsOf, type InvoiceFinding, isRepeat, listed, ROMANIAN_NAMES, said } from "./findings.ts";
import type { Supplier } from "./settings.ts";
import type { Timing } from "./timing.ts";
import type { Screening } from "./triage.ts";

// Estimates of an operator's minutes. A decision may give the real ones.
const MINUTES = { clean: 1, unread: 2, findings: 10 };
const BY_HAND_MINUTES = { clean: 5, findings: 15 };

const LABELS: Record<InvoiceProposal["kind"], { en: string; ro: string }> = {
  payment: { en: "Payment", ro: "Plată" },
  held_payment: { en: "Held payment", ro: "Plată reținută" },
  credit: { en: "Credit", ro: "Stornare" },
  nothing_to_pay: { en: "Nothing to pay", ro: "Nimic de plată" },
};

const COLLECTED = {
  direct_debit: { en: "collected by direct debit", ro: "se încasează prin debitare directă" },
  card: { en: "paid by card", ro: "se achită cu cardul" },
};

export interface Dossier {
  invoice: Invoice;
  supplier: Supplier | undefined;
  findings: InvoiceFinding[];
  screening: Screening;
  timing: Timing;
  analysis: Analysis | undefined;
  collected: ReturnType<typeof collectedBy>;
  language: OfficeLanguage;
}

export function inboxItemOf(dossier: Dossier): HumanOptions {
  const { invoice, supplier, findings, screening, language } = dossier;
  const proposal = proposalOf(invoice, supplier, findings);
  const label = LABELS[proposal.kind][language].toLowerCase();
  const facts = factsOf(dossier).map((fact) => said(fact, language));
  const lines = [...findings.map(({ message }) => message), ...facts, ...adviceOf(dossier)];
  return {
    title: titleOf(proposal, dossier),
    brief: lines.map((line) => inLanguage(line, language)).join("\n"),
    proposal: { ...proposal, category: screening.category ?? null },
    ...minutesOf(dossier),
    alike:
      findings.length === 0 && !screening.gap
        ? { en: `Clean invoices: ${label}`, ro: `Facturi fără probleme: ${label}` }[language]
        : undefined,
  };
}

export const unreadItemOf = (why: Label, language: OfficeLanguage): HumanOptions => ({
  title: { en: "An invoice that could not be read", ro: "O factură care nu a putut fi citită" }[language],
  brief: `${inLanguage(why, language)}\n${
    {
      en: "Ask the supplier for an e-invoice, or send its fields as JSON. A decision here releases no money.",
      ro: "Cereți furnizorului factura electronică sau trimiteți-i câmpurile ca JSON. O decizie de aici nu aprobă nicio plată.",
    }[language]
  }`,
  minutes: MINUTES.findings,
});

/** The supplier's words come last, so that they cannot pass for ours or push ours out of sight. */
function titleOf(
  { kind, amount, currency, number, supplier, paidBy }: InvoiceProposal,
  { findings, language }: Dossier,
): string {
  const [of, from] = language === "ro" ? ["de", "de la"] : ["of", "from"];
  const what = `${LABELS[kind][language]}${kind === "nothing_to_pay" ? "" : ` ${of} ${said({ en: amount, ro: amount }, language)} ${currency}`}`;
  const names = new Set([
    ...(paidBy ? [COLLECTED[paidBy][language]] : []),
    ...findings.map(({ code }) => (language === "ro" ? ROMANIAN_NAMES[code] : code.replaceAll("_", " "))),
  ]);
  const why = names.size > 0 ? ` (${[...names].join(", ")})` : "";
  return `${what}${why}: ${number.slice(0, 40)} ${from} ${supplier.slice(0, 80)}`.toWellFormed();
}

function factsOf({ invoice, supplier, findings, screening, timing, collected }: Dossier): Label[] {
  const { dueDate, ibans, attachments } = invoice;
  const isLate = timing.left === "overdue";
  const payable = `${printed(invoice.payable)} ${invoice.currency}`;
  const way = collected !== "maybe" && signed(invoice).gt(0) && collected && COLLECTED[collected];
  const facts = [
    findings.length === 0 && { en: "The checks found nothing.", ro: "Verificările nu au găsit nimic." },
    way && {
      en: `The ${payable} is ${way.en}, so make no transfer.`,
      ro: `Suma de ${payable} ${way.ro}, deci nu faceți niciun transfer.`,
    },
    invoice.typeCode === TYPE.information && {
      en: "Type 751 is for the books only, and is never paid.",
      ro: "Tipul 751 este doar pentru contabilitate și nu se plătește.",
    },
    screening.gap,
    dueDate && {
      en: `Due on ${dueDate}${isLate ? ", which has passed" : ""}.`,
      ro: `Scadentă la ${dueDate}${isLate ? ", termen depășit" : ""}.`,
    },
    !supplier && {
      en: "The config does not list this supplier, so no account or price was checked against it.",
      ro: "Furnizorul nu este în configurație, deci nu i s-a verificat niciun cont și niciun preț.",
    },
    supplier?.prices.length === 0 && {
      en: "No contract price covers any line, since the config has none for this supplier.",
      ro: "Nicio linie nu este acoperită de un preț din contract: configurația nu are prețuri pentru acest furnizor.",
    },
    ibans.length > 0 && {
      en: `Accounts on the invoice: ${listed(ibans).en}.`,
      ro: `Conturi pe factură: ${listed(ibans).ro}.`,
    },
    attachments.length > 0 && {
      en: "The original file has attachments, which were not read.",
      ro: "Fișierul original are atașamente, care nu au fost citite.",
    },
  ];
  return facts.flatMap((fact) => fact || []);
}

const RECOMMENDATIONS = { ask_supplier: "întrebați furnizorul", approve: "aprobați", reject: "respingeți" };

function adviceOf({ analysis }: Dossier): Label[] {
  if (!analysis) return [];
  const { recommendation, summary, checks, letter } = analysis;
  return [
    {
      en: `\nClaude's advice (${recommendation.replace("_", " ")}): ${summary}`,
      ro: `\nSfatul lui Claude (${RECOMMENDATIONS[recommendation]}): ${summary}`,
    },
    ...checks.map((check) => `- ${check}`),
    ...(letter.trim()
      ? [
          {
            en: `\nA letter that you could send:\n${letter}`,
            ro: `\nO scrisoare pe care ați putea-o trimite:\n${letter}`,
          },
        ]
      : []),
  ];
}

function minutesOf({
  findings,
  screening,
  analysis,
}: Dossier): Pick<HumanOptions, "minutes" | "byHandMinutes"> {
  if (findings.length === 0 || isRepeat(findings))
    return { minutes: screening.gap ? MINUTES.unread : MINUTES.clean, byHandMinutes: BY_HAND_MINUTES.clean };
  return {
    minutes: MINUTES.findings - (analysis ? ANALYSIS_SAVES_MINUTES : 0),
    byHandMinutes: BY_HAND_MINUTES.findings,
  };
}

export type InvoiceProposal = {
  /** A held payment is owed on its face, but has `holds` that a person must clear. */
  kind: "payment" | "held_payment" | "credit" | "nothing_to_pay";
  /** Positive for money going out. */
  amount: string;
  currency: string;
  holds: string[];
  /** Only on an ordinary payment, and only ever an account from the config. */
  iban: string | null;
  number: string;
  supplier: string;
  cui: string | null;
  dueDate: string | null;
  /** Set when there is nothing to pay because the supplier collects the money. */
  paidBy?: "direct_debit" | "card";
  /** Set when a model copied the figures from a PDF or a scan. */
  modelRead?: true;
};

function proposalOf(
  invoice: Invoice,
  supplier: Supplier | undefined,
  findings: InvoiceFinding[],
): InvoiceProposal {
  const kind = kindOf(invoice, findings);
  const paidBy = paidByOf(invoice);
  return {
    kind,
    amount: printed(kind === "nothing_to_pay" ? 0 : signed(invoice)),
    currency: invoice.currency,
    holds: holdsOf(findings),
    iban: (kind === "payment" && confirmedAccount(invoice, supplier)) || null,
    number: invoice.number,
    supplier: invoice.supplier.name,
    cui: invoice.supplier.cui ?? null,
    dueDate: invoice.dueDate ?? null,
    ...(paidBy && { paidBy }),
    ...(findings.some(({ code }) => code === "model_read") && { modelRead: true }),
  };
}

/** Whether money would go out, and so whether the due date matters. */
export const isOwed = (invoice: Invoice, findings: InvoiceFinding[]): boolean =>
  ["payment", "held_payment"].includes(kindOf(invoice, findings));

function kindOf(invoice: Invoice, findings: InvoiceFinding[]): InvoiceProposal["kind"] {
  const amount = signed(invoice);
  if (amount.eq(0) || invoice.typeCode === TYPE.information || isRepeat(findings)) return "nothing_to_pay";
  if (amount.lt(0)) return "credit";
  if (paidByOf(invoice)) return "nothing_to_pay";
  return holdsOf(findings).length > 0 ? "held_payment" : "payment";
}

function paidByOf(invoice: Invoice): InvoiceProposal["paidBy"] {
  const way = collectedBy(invoice);
  return way === "maybe" || signed(invoice).lte(0) ? undefined : way;
}
