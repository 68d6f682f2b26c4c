export type { DiscrepancyData } from "./data.ts";
export { type DemoDiscrepancy, demoDiscrepancies } from "./demo.ts";
export { discrepancy } from "./flow.ts";
export { type Reconciliation, reconcileMeters } from "./reconcile.ts";
