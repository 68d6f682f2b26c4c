import { discrepancy, invoice, message } from "@worthit/energy";
import type { Flow } from "@worthit/engine";
import { booking } from "@worthit/reservo";

export type BuiltInName = "message" | "discrepancy" | "invoice" | "booking";

export const BUILT_IN: Record<BuiltInName, Flow> = { message, discrepancy, invoice, booking };
