import * as energy from "@worthit/energy";
import type { Accepts } from "@worthit/flow";
import type { z } from "zod";
import type {} from "./flow.ts";

export type { DiscrepancyData, InvoiceProposal, MessageData } from "@worthit/energy";

type Fields = z.output<typeof energy.invoice.data>;
type Line = Fields["lines"][number];
type Needing<T, Keys extends keyof T> = Pick<T, Keys> & Partial<T>;

/** A UBL document, or the invoice's fields. */
export type InvoiceData =
  | { xml: string }
  | (Needing<Omit<Fields, "lines">, "number" | "issueDate" | "currency" | "supplier" | "payable"> & {
      lines: Needing<Line, "amount">[];
    });

export const message: typeof energy.message & Accepts<energy.MessageData> = energy.message;
export const discrepancy: typeof energy.discrepancy & Accepts<energy.DiscrepancyData> = energy.discrepancy;
export const invoice: typeof energy.invoice & Accepts<InvoiceData> = energy.invoice;
