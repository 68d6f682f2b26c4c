import { defineFlow } from "@worthit/flow";
import { markRejected } from "../records.ts";
import { analyse } from "./analysis.ts";
import { checkEarlier } from "./checks/earlier.ts";
import { checkInvoice } from "./checks/index.ts";
import { InvoiceData } from "./data.ts";
import { examples } from "./examples.ts";
import { exhibits } from "./exhibits.ts";
import { collectedBy, type Invoice, printed, sameParty } from "./fields.ts";
import type { Found, InvoiceFinding } from "./findings.ts";
import { worded } from "./findings.ts";
import { readFromFiles } from "./from-file.ts";
import { inboxItemOf, isOwed, unreadItemOf } from "./inbox.ts";
import { payments } from "./payments.ts";
import { reader } from "./reader.ts";
import { romanian } from "./romanian.ts";
import { InvoiceSettings } from "./settings.ts";
import { timingOf } from "./timing.ts";
import { maskerFor, screen, THRESHOLDS } from "./triage.ts";

/** Checks a supplier's invoice in code, has it explained if something is wrong, and asks a person. */
export const invoice = defineFlow<InvoiceData, typeof THRESHOLDS, InvoiceSettings>({
  type: "invoice",
  needs: { analysis: ["schema"] },
  data: InvoiceData,
  files: true,
  settings: InvoiceSettings,
  thresholds: THRESHOLDS,
  examples,
  exhibits,
  reader,
  columns: { payments },
  explain: {
    text: {
      en: "Your platform gets this text with an approval. The supplier does not.",
      ro: "Platforma primește acest text odată cu aprobarea. Furnizorul nu îl primește.",
    },
    noText: {
      en: "A rejection sends nothing, and pays nothing.",
      ro: "La respingere nu se trimite și nu se plătește nimic.",
    },
    noTriage: {
      en: "An invoice is still checked, and reaches a person without a category.",
      ro: "O factură este verificată în continuare și ajunge la o persoană fără categorie.",
    },
  },
  romanian,

  async run({ id, subject, data, files }, { step, thresholds, settings, currency, timeZone, language }) {
    const read = "fromFile" in data ? await readFromFiles(step, files) : { invoice: data, modelRead: false };
    if ("unread" in read) return void (await step.human("unread", unreadItemOf(read.unread, language)));
    const { modelRead } = read;
    await step.note("read", {
      why: `${modelRead ? "It has been read by Claude" : "It has been read"}, with ${printed(read.invoice.payable)} ${read.invoice.currency} printed as payable.`,
      result: {
        invoice: summaryOf(read.invoice),
        ...("fromFile" in data && { fields: read.invoice, modelRead }),
      },
    });

    const supplier = settings.suppliers?.find((listed) => sameParty(listed, read.invoice.supplier));
    const check = (invoice: Invoice): InvoiceFinding[] =>
      worded(checkInvoice(invoice, supplier, { settings, currency }), language);
    // All the checks are journalled, so that a later version cannot change what a waiting case proposes.
    const registered: Registered = await step.run("register", async ({ records, now }) => ({
      at: now.toISOString(),
      findings: worded(
        await checkEarlier(read.invoice, supplier ?? read.invoice.supplier, id, records, modelRead),
        language,
      ),
      own: check(read.invoice),
    }));
    const invoice = registered.own ? read.invoice : asInFormat1(read.invoice);
    const own = registered.own ?? check(invoice).filter(({ code }) => !SINCE_FORMAT_1.includes(code));
    const checked = [...(modelRead ? worded([MODEL_READ], language) : []), ...registered.findings, ...own];
    const timing = timingOf(isOwed(invoice, checked) ? invoice.dueDate : undefined, registered.at, timeZone);
    await step.note("checks", {
      why: `The checks found ${checked.map(({ code }) => code).join(", ") || "nothing"}.`,
      findings: checked,
      deadline: timing.deadline,
      urgency: timing.urgency,
    });

    const masked = maskerFor(invoice, subject);
    const screening = await screen(step, invoice, masked, { threshold: thresholds.unusual, language });
    const findings = [...checked, ...screening.findings];
    const analysis = findings.some(({ code }) => code !== "model_read")
      ? await analyse(step, invoice, findings, { left: timing.left, currency, masked, language })
      : undefined;

    const dossier = {
      invoice,
      supplier,
      findings,
      screening,
      timing,
      analysis,
      language,
      collected: collectedBy(read.invoice),
    };
    const decision = await step.human("decision", inboxItemOf(dossier));
    if (!decision.approved) await step.run("release", ({ records }) => markRejected(records, id));
  },
});

interface Registered {
  at: string;
  /** From comparing it with earlier invoices. */
  findings: InvoiceFinding[];
  /** From the invoice itself. Journals of format 1 lack them, so those cases are checked again by the rules they began under. */
  own?: InvoiceFinding[];
}

const SINCE_FORMAT_1: InvoiceFinding["code"][] = ["maybe_collected", "no_contract_price"];
const asInFormat1 = ({ paymentMeans: _, forThirdParties: __, ...invoice }: Invoice): Invoice => invoice;

const MODEL_READ: Found = {
  code: "model_read",
  message: {
    en: "A model copied these figures from the file, and may have misread them. Compare them with the original. Pay only to an account that you have confirmed.",
    ro: "Un model a copiat aceste cifre din fișier și le poate fi citit greșit. Comparați-le cu originalul. Plătiți doar într-un cont confirmat de dumneavoastră.",
  },
};

function summaryOf({ number, supplier, currency, payable, lines }: Invoice): Record<string, string | number> {
  return { number, supplier: supplier.name, currency, payable: printed(payable), lines: lines.length };
}
