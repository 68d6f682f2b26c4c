export { INVOICE_FORMS } from "./data.ts";
export { type DemoInvoice, demoInvoiceSettings, demoInvoices } from "./demo.ts";
export { invoice } from "./flow.ts";
export type { InvoiceProposal } from "./inbox.ts";
