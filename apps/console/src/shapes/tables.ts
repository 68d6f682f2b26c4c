import { z } from "zod";

export const Summary = z.object({
  month: z.string(),
  title: z.string(),
  lines: z.array(z.object({ key: z.string(), label: z.string(), value: z.string(), note: z.string() })),
  simulated: z.boolean(),
});
export type Summary = z.infer<typeof Summary>;

export const OfficeList = z.object({
  name: z.string(),
  title: z.string(),
  columns: z.array(
    z.object({ key: z.string(), label: z.string(), kind: z.enum(["text", "number", "date", "flag"]) }),
  ),
  rows: z.array(z.record(z.string(), z.union([z.string(), z.boolean()]).nullable())),
  more: z.boolean().describe("Whether the CSV has further rows"),
});
export type OfficeList = z.infer<typeof OfficeList>;
