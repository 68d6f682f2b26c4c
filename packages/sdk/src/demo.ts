import { demoDay, demoDiscrepancies, demoInvoiceSettings, demoInvoices } from "@worthit/energy";
import { demoBookings } from "@worthit/reservo";
import type { WorthitConfig } from "./config/schema.ts";

export interface DemoEvent {
  id: string;
  type: string;
}

export interface Demo {
  config: WorthitConfig;
  /** Each wave is sent once the one before has gone as far as it can. */
  waves: DemoEvent[][];
}

export const DEMOS = {
  day: (now: Date): Demo => ({
    config: { settings: demoInvoiceSettings, worthIt: { pace: true } },
    waves: [[...demoDay(), ...demoDiscrepancies()], ...demoInvoices(now).map((invoice) => [invoice])],
  }),
  reservo: (): Demo => ({
    config: { flows: ["booking"], currency: "USD" },
    waves: demoBookings().map((booking) => [booking]),
  }),
};
