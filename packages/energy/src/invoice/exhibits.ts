import type { Exhibit, Exhibits, Finding, Label, TableExhibit } from "@worthit/flow";
import { factsOf } from "../facts.ts";
import type { InvoiceData } from "./data.ts";
import { Invoice, type Line, type Party, printed } from "./fields.ts";

const MAX_LINES = 300;

export const exhibits: Exhibits<InvoiceData> = (data, { findings, result }) => {
  const invoice = "fromFile" in data ? Invoice.safeParse(result.fields).data : data;
  const title = result.modelRead
    ? { en: "Invoice, as a model read it", ro: "Factură, așa cum a citit-o un model" }
    : { en: "Invoice", ro: "Factură" };
  return invoice ? exhibitsOf(invoice, title, findings) : [];
};

const exhibitsOf = (invoice: Invoice, title: Label, findings: Finding[]): Exhibit[] => [
  ...factsOf(title, [
    ["Number", "Număr", invoice.number],
    ["Supplier", "Furnizor", nameOf(invoice.supplier)],
    ["Buyer", "Cumpărător", nameOf(invoice.buyer)],
    ["Payee", "Beneficiarul plății", nameOf(invoice.payee)],
    ["Issued", "Emisă", invoice.issueDate],
    ["Due", "Scadență", invoice.dueDate],
    ["Accounts on the invoice", "Conturi pe factură", invoice.ibans.join(", ")],
    ["Corrects", "Corectează", invoice.corrects.join(", ")],
  ]),
  linesOf(invoice, findings),
  ...(invoice.notes.length > 0
    ? [
        {
          kind: "text" as const,
          title: { en: "The supplier's notes", ro: "Notele furnizorului" },
          text: invoice.notes.join("\n"),
        },
      ]
    : []),
];

const nameOf = (party: Party | undefined): string => [party?.name, party?.cui].filter(Boolean).join(", ");

/** A finding about some lines stands beside each of them, and one about the sums beside the total. */
function linesOf({ lines, payable, currency }: Invoice, findings: Finding[]): TableExhibit {
  const notesOn = (isAbout: (finding: Finding) => boolean): string[] =>
    findings.filter(isAbout).map(({ message }) => message);
  const rows = lines.map((line, index) => ({
    cells: [`${index + 1}`, ...cellsOf(line)],
    notes: notesOn((finding) => linesNamedBy(finding).includes(index + 1)),
  }));
  const shown = rows.filter(({ notes }, index) => index < MAX_LINES || notes.length > 0);
  const more = rows.length - shown.length;
  return {
    kind: "table",
    title: { en: "Lines", ro: "Linii" },
    columns: [
      { label: "#" },
      { label: { en: "Item", ro: "Articol" } },
      { label: { en: "Quantity", ro: "Cantitate" }, numeric: true },
      { label: { en: "Price", ro: "Preț" }, numeric: true },
      { label: { en: "VAT", ro: "TVA" }, numeric: true },
      { label: currency, numeric: true },
    ],
    rows: [
      ...shown,
      ...(more > 0 ? [{ cells: ["", { en: `${more} more lines`, ro: `Alte linii: ${more}` }] }] : []),
      {
        cells: ["", { en: "Payable, with VAT", ro: "De plată, cu TVA" }, "", "", "", printed(payable)],
        notes: notesOn(({ code }) => code === "totals_mismatch" || code === "vat_rate"),
      },
    ],
  };
}

const cellsOf = ({
  name,
  description,
  quantity,
  unit,
  price,
  baseQuantity,
  vatPercent,
  amount,
}: Line): string[] => [
  [name, description].filter(Boolean).join(": "),
  [quantity, unit].filter(Boolean).join(" "),
  price && Number(baseQuantity) !== 1 ? `${price} / ${baseQuantity}` : (price ?? ""),
  vatPercent ? `${vatPercent}%` : "",
  printed(amount),
];

/** In the journals of format 1, the checks of contract prices name their lines only in words. */
function linesNamedBy({ code, message, lines }: Finding): unknown[] {
  if (Array.isArray(lines)) return lines;
  return code.startsWith("price_")
    ? [...message.matchAll(/\bline (\d+)/g)].map(([, line]) => Number(line))
    : [];
}
