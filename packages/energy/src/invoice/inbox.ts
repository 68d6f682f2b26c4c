import type { HumanOptions } from "@worthit/flow";
import { ANALYSIS_SAVES_MINUTES, type Analysis } from "./analysis.ts";
import { confirmedAccount } from "./checks/accounts.ts";
import { type Invoice, printed, signed, TYPE } from "./fields.ts";
import { holdsOf, type InvoiceFinding, isRepeat, listed } from "./findings.ts";
import type { Supplier } from "./settings.ts";
import type { Timing } from "./timing.ts";
import type { Screening } from "./triage.ts";

// Estimates of an operator's minutes. A decision may give the real ones.
const MINUTES = { clean: 1, unread: 2, findings: 10 };
const BY_HAND_MINUTES = { clean: 5, findings: 15 };

const LABELS: Record<InvoiceProposal["kind"], string> = {
  payment: "Payment",
  held_payment: "Held payment",
  credit: "Credit",
  nothing_to_pay: "Nothing to pay",
};

export interface Dossier {
  invoice: Invoice;
  supplier: Supplier | undefined;
  findings: InvoiceFinding[];
  screening: Screening;
  timing: Timing;
  analysis: Analysis | undefined;
}

export function inboxItemOf(dossier: Dossier): HumanOptions {
  const { invoice, supplier, findings, screening } = dossier;
  const proposal = proposalOf(invoice, supplier, findings);
  const clean = findings.length === 0 && !screening.gap;
  return {
    title: titleOf(proposal, findings),
    brief: [...findings.map(({ message }) => message), ...factsOf(dossier), ...adviceOf(dossier)].join("\n"),
    proposal: { ...proposal, category: screening.category ?? null },
    ...minutesOf(dossier),
    alike: clean ? `Clean invoices: ${LABELS[proposal.kind].toLowerCase()}` : undefined,
  };
}

/** The supplier's words come last, so that they cannot pass for ours or push ours out of sight. */
function titleOf(
  { kind, amount, currency, number, supplier }: InvoiceProposal,
  findings: InvoiceFinding[],
): string {
  const what = kind === "nothing_to_pay" ? LABELS[kind] : `${LABELS[kind]} of ${amount} ${currency}`;
  const codes = [...new Set(findings.map(({ code }) => code.replaceAll("_", " ")))];
  const why = codes.length > 0 ? ` (${codes.join(", ")})` : "";
  return `${what}${why}: ${number.slice(0, 40)} from ${supplier.slice(0, 80)}`.toWellFormed();
}

function factsOf({ invoice, supplier, findings, screening, timing }: Dossier): string[] {
  const { dueDate, ibans, attachments } = invoice;
  const facts = [
    findings.length === 0 && "The checks found nothing.",
    invoice.typeCode === TYPE.information && "Type 751 is for the books only, and is never paid.",
    screening.gap,
    dueDate && `Due on ${dueDate}${timing.left === "overdue" ? ", which has passed" : ""}.`,
    !supplier && "The config does not list this supplier, so no account or price was checked against it.",
    ibans.length > 0 && `Accounts on the invoice: ${listed(ibans)}.`,
    attachments.length > 0 && "The original file has attachments, which were not read.",
  ];
  return facts.filter((fact) => typeof fact === "string");
}

function adviceOf({ analysis }: Dossier): string[] {
  if (!analysis) return [];
  const { recommendation, summary, checks, letter } = analysis;
  return [
    `\nClaude's advice (${recommendation.replace("_", " ")}): ${summary}`,
    ...checks.map((check) => `- ${check}`),
    ...(letter.trim() ? [`\nA letter that you could send:\n${letter}`] : []),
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
};

function proposalOf(
  invoice: Invoice,
  supplier: Supplier | undefined,
  findings: InvoiceFinding[],
): InvoiceProposal {
  const kind = kindOf(invoice, findings);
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
  };
}

/** Whether money would go out, and so whether the due date matters. */
export const isOwed = (invoice: Invoice, findings: InvoiceFinding[]): boolean =>
  ["payment", "held_payment"].includes(kindOf(invoice, findings));

function kindOf(invoice: Invoice, findings: InvoiceFinding[]): InvoiceProposal["kind"] {
  const amount = signed(invoice);
  if (amount.eq(0) || invoice.typeCode === TYPE.information || isRepeat(findings)) return "nothing_to_pay";
  if (amount.lt(0)) return "credit";
  return holdsOf(findings).length > 0 ? "held_payment" : "payment";
}
