export type { DiscrepancyData, InvoiceProposal, MessageData } from "@worthit/energy";
export { discrepancy, invoice, message } from "@worthit/energy";
