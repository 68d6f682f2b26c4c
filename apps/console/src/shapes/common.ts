import { z } from "zod";

export const Decimal = z.string().describe("A decimal, as text");
export const Time = z.string().describe("RFC 3339");
export const Day = z.iso.date().refine((day) => day >= "2000", "expected a date from 2000 on");
export const Month = z.string().regex(/^2\d{3}-(0[1-9]|1[0-2])$/, "expected a month such as 2026-09");
export const InLanguage = z.object({
  language: z.enum(["en", "ro"]).optional().describe("The config's by default"),
});
export const CaseId = z.string().min(1).max(400).describe("The event's id");
export const Fields = z.record(z.string(), z.unknown());
export const Done = z.object({ ok: z.literal(true) });

const Failure = z.object({ code: z.string(), message: z.string() }).meta({ id: "Failure" });

/** The responses of a route: its shape on success, and the common shape of its errors. */
export const answers = <Shape extends z.ZodType>(shape: Shape) => ({ 200: shape, default: Failure });
