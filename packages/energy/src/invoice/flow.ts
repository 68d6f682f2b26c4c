import { defineFlow } from "@worthit/flow";
import { markRejected } from "../records.ts";
import { analyse } from "./analysis.ts";
import { checkEarlier } from "./checks/earlier.ts";
import { checkInvoice } from "./checks/index.ts";
import { InvoiceData } from "./data.ts";
import { examples } from "./examples.ts";
import { exhibits } from "./exhibits.ts";
import { type Invoice, printed, sameParty } from "./fields.ts";
import { inboxItemOf, isOwed } from "./inbox.ts";
import { reader } from "./reader.ts";
import { InvoiceSettings } from "./settings.ts";
import { timingOf } from "./timing.ts";
import { maskerFor, screen, THRESHOLDS } from "./triage.ts";

/** Checks a supplier's invoice in code, has it explained if something is wrong, and asks a person. */
export const invoice = defineFlow<Invoice, typeof THRESHOLDS, InvoiceSettings>({
  type: "invoice",
  needs: { analysis: ["schema"] },
  data: InvoiceData,
  settings: InvoiceSettings,
  thresholds: THRESHOLDS,
  examples,
  exhibits,
  reader,

  async run({ id, subject, data: invoice }, { step, thresholds, settings, currency, timeZone }) {
    await step.note("read", {
      why: `It has been read, with ${printed(invoice.payable)} ${invoice.currency} printed as payable.`,
      result: { invoice: summaryOf(invoice) },
    });

    const supplier = settings.suppliers?.find((listed) => sameParty(listed, invoice.supplier));
    const registered = await step.run("register", async ({ records, now }) => ({
      at: now.toISOString(),
      findings: await checkEarlier(invoice, supplier ?? invoice.supplier, id, records),
    }));
    const checked = [...registered.findings, ...checkInvoice(invoice, supplier, { settings, currency })];
    const timing = timingOf(isOwed(invoice, checked) ? invoice.dueDate : undefined, registered.at, timeZone);
    await step.note("checks", {
      why: `The checks found ${checked.map(({ code }) => code).join(", ") || "nothing"}.`,
      findings: checked,
      deadline: timing.deadline,
      urgency: timing.urgency,
    });

    const masked = maskerFor(invoice, subject);
    const screening = await screen(step, invoice, masked, thresholds.unusual);
    const findings = [...checked, ...screening.findings];
    const analysis =
      findings.length > 0
        ? await analyse(step, invoice, findings, { left: timing.left, currency, masked })
        : undefined;

    const decision = await step.human(
      "decision",
      inboxItemOf({ invoice, supplier, findings, screening, timing, analysis }),
    );
    if (!decision.approved) await step.run("release", ({ records }) => markRejected(records, id));
  },
});

function summaryOf({ number, supplier, currency, payable, lines }: Invoice): Record<string, string | number> {
  return { number, supplier: supplier.name, currency, payable: printed(payable), lines: lines.length };
}
