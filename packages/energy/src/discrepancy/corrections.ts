import type { CaseTable } from "@worthit/flow";
import { z } from "zod";
import { asksForCorrection } from "./analysis.ts";
import { CODES, ROMANIAN_NAMES } from "./cause.ts";
import type { DiscrepancyData } from "./data.ts";

const Proposed = z.object({
  meter: z.string(),
  period: z.object({ from: z.string(), to: z.string() }).nullable(),
  cause: z.enum(CODES),
  action: z.string().refine(asksForCorrection),
  disputedKwh: z.object({ import: z.number(), export: z.number() }),
  amount: z.string().optional(),
  currency: z.string().optional(),
});

/** The requests to the distributor that a person has approved. */
export const corrections: CaseTable<DiscrepancyData> = {
  title: { en: "Corrections asked for", ro: "Corecții cerute" },
  datedBy: "at",
  headings: {
    meter: { label: { en: "Meter", ro: "Contor" } },
    member: { label: { en: "Member", ro: "Membru" } },
    from: { label: { en: "From", ro: "De la" }, kind: "date" },
    to: { label: { en: "To", ro: "Până la" }, kind: "date" },
    cause: { label: { en: "Cause", ro: "Cauză" } },
    importKwh: { label: { en: "Import (kWh)", ro: "Preluat (kWh)" }, kind: "number" },
    exportKwh: { label: { en: "Export (kWh)", ro: "Livrat (kWh)" }, kind: "number" },
    amount: { label: { en: "Amount", ro: "Sumă" }, kind: "number" },
    currency: { label: { en: "Currency", ro: "Monedă" } },
    by: { label: { en: "Approved by", ro: "Aprobată de" } },
    at: { label: { en: "Approved", ro: "Data aprobării" }, kind: "date" },
  },
  row({ subject, decisions }) {
    const approval = decisions.find(({ step, approved }) => step === "decision" && approved);
    const { data } = Proposed.safeParse(approval?.proposal);
    if (!approval || !data) return undefined;
    const { meter, period, cause, disputedKwh, amount, currency } = data;
    return {
      meter,
      member: subject,
      from: period?.from,
      // The period's end is left out of it.
      to: period && new Date(Date.parse(period.to) - 1).toISOString(),
      cause: { en: cause.replace("_", " "), ro: ROMANIAN_NAMES[cause] },
      importKwh: disputedKwh.import,
      exportKwh: disputedKwh.export,
      amount,
      currency,
      by: approval.by,
      at: approval.at,
    };
  },
};
