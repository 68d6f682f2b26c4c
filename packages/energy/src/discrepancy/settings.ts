import { z } from "zod";

const Meters = z.strictObject({
  tolerancePercent: z.number().min(0).max(100).default(3),
  toleranceKwhPerDay: z.number().min(0).default(0.5),
  /** The least money, in the configured currency, that is worth a person's time. */
  minAmount: z.number().min(0).default(5),
});
export type MeterSettings = z.infer<typeof Meters>;

/** Open at the top, where the other flows' settings are. */
export const Settings = z.object({ meters: Meters.prefault({}) });
export type Settings = z.infer<typeof Settings>;
