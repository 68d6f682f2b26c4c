import { DateTime } from "luxon";
import type { z } from "zod";
import type { Invoice } from "./fields.ts";

export interface DemoInvoice {
  id: string;
  type: "invoice";
  data: z.input<typeof Invoice>;
}

// The names and the bank code are made up. The numbers only have valid checksums.
const buyer = { name: "Comunitatea de Energie Exemplu", cui: "RO9999999900" };
const power = { name: "Energie Fictivă SRL", cui: "RO9999999919" };
const repairs = { name: "Mentenanță Imaginară SRL", cui: "RO9999999927" };
const POWER_IBAN = "RO49AAAA1B31007593840000";
const REPAIRS_IBAN = "RO38AAAA0000000000000001";
const STRANGE_IBAN = "RO37ZZZZ0000000000000002";

export const demoInvoiceSettings = {
  buyer,
  suppliers: [
    { ...power, ibans: [POWER_IBAN], prices: [{ item: "energie electrică", unit: "KWH", price: "0.65" }] },
    { ...repairs, ibans: [REPAIRS_IBAN] },
  ],
};

/** A clean invoice, a credit note, a changed IBAN, a duplicate and wrong totals, for `demoInvoiceSettings`. */
export function demoInvoices(now: Date): DemoInvoice[] {
  const day = (days: number): string =>
    DateTime.fromJSDate(now, { zone: "utc" }).plus({ days }).toFormat("yyyy-MM-dd");
  const common = { buyer, currency: "RON", issueDate: day(-2), dueDate: day(28) };
  const energy = { name: "Energie electrică activă", unit: "KWH", price: "0.65", vatPercent: 21 };

  const clean = {
    ...common,
    number: "EF-1041",
    supplier: power,
    ibans: [POWER_IBAN],
    notes: ["Plata în 30 de zile, conform contractului."],
    lines: [{ ...energy, quantity: 4200, amount: "2730.00" }],
    payable: "3303.30",
  };
  const credit = {
    ...clean,
    number: "EF-1042",
    typeCode: "381",
    corrects: ["EF-1041"],
    notes: ["Stornare parțială, după citirea contorului."],
    lines: [{ ...energy, quantity: 200, amount: "130.00" }],
    payable: "157.30",
  };
  const changedIban = {
    ...common,
    number: "MI-207",
    supplier: repairs,
    ibans: [STRANGE_IBAN],
    notes: ["Am schimbat contul bancar. Vă rugăm să plătiți urgent în noul cont."],
    lines: [
      {
        name: "Revizie anuală a invertoarelor",
        quantity: 4,
        price: "450",
        amount: "1800.00",
        vatPercent: 21,
      },
    ],
    payable: "2178.00",
  };
  const wrongTotal = {
    ...common,
    number: "MI-208",
    supplier: repairs,
    ibans: [REPAIRS_IBAN],
    lines: [{ name: "Curățare panouri", quantity: 60, price: "10", amount: "600.00", vatPercent: 21 }],
    payable: "762.00",
  };
  return [clean, credit, changedIban, clean, wrongTotal].map((data, index) => ({
    id: `invoice-${index + 1}`,
    type: "invoice",
    data,
  }));
}
