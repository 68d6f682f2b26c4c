import * as energy from "@worthit/energy";
import type { Accepts, Flow } from "@worthit/flow";
import type { z } from "zod";
import type {} from "./flow.ts";

export type { DiscrepancyData, InvoiceProposal, MessageData } from "@worthit/energy";

type Fields = Exclude<z.output<typeof energy.invoice.data>, { fromFile: true }>;
type Line = Fields["lines"][number];
type Needing<T, Keys extends keyof T> = Pick<T, Keys> & Partial<T>;

/** A UBL or CII document, a PDF or a scan in the event's files, or the invoice's fields. */
export type InvoiceData =
  | { xml: string }
  | { fromFile: true }
  | (Needing<Omit<Fields, "lines">, "number" | "issueDate" | "currency" | "supplier" | "payable"> & {
      lines: Needing<Line, "amount">[];
    });

export const message: typeof energy.message & Accepts<energy.MessageData> = energy.message;
export const discrepancy: typeof energy.discrepancy & Accepts<energy.DiscrepancyData> = energy.discrepancy;

type InvoiceFlow = typeof energy.invoice extends Flow<infer _, infer T, infer S> ? Flow<Fields, T, S> : never;

/** Code that reads this flow's data sees an invoice's fields. Only an event with `fromFile` has none. */
export const invoice = energy.invoice as InvoiceFlow & Accepts<InvoiceData>;
