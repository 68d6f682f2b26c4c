import { z } from "zod";
import { Time } from "./common.ts";

export const Label = z
  .union([z.string(), z.object({ en: z.string(), ro: z.string() })])
  .meta({ id: "Label" });
export type Label = z.infer<typeof Label>;

export const Exhibit = z
  .discriminatedUnion("kind", [
    z.object({ kind: z.literal("text"), title: Label, text: z.string() }),
    z.object({
      kind: z.literal("facts"),
      title: Label,
      facts: z.array(z.object({ label: Label, value: z.string() })),
    }),
    z.object({
      kind: z.literal("table"),
      title: Label,
      columns: z.array(z.object({ label: Label, numeric: z.boolean().optional() })),
      rows: z.array(z.object({ cells: z.array(Label), notes: z.array(z.string()).optional() })),
    }),
    z.object({
      kind: z.literal("series"),
      title: Label,
      unit: z.string(),
      start: Time,
      stepMs: z.number(),
      lines: z.array(z.object({ label: Label, values: z.array(z.number().nullable()) })),
      marks: z.array(z.object({ label: Label, from: Time, to: Time })),
    }),
  ])
  .meta({ id: "Exhibit" });
export type Exhibit = z.infer<typeof Exhibit>;
