export * from "./discrepancy/index.ts";
export { INVOICE_FORMS } from "./invoice/data.ts";
export * from "./invoice/index.ts";
export type { MessageData } from "./message/data.ts";
export { type DemoEvent, demoDay } from "./message/demo-day.ts";
export { message } from "./message/flow.ts";
export { nationalBank } from "./national-bank.ts";
