export { type DemoInvoice, demoInvoiceSettings, demoInvoices } from "./demo.ts";
export { invoice } from "./flow.ts";
export type { InvoiceProposal } from "./inbox.ts";
