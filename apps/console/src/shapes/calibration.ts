import { z } from "zod";
import { Case, Label } from "./cases.ts";
import { Time } from "./common.ts";

export const SampledCase = Case.pick({
  id: true,
  type: true,
  subject: true,
  receivedAt: true,
  findings: true,
  exhibits: true,
}).extend({ questions: z.array(z.object({ gate: z.string(), ask: Label })) });
export type SampledCase = z.infer<typeof SampledCase>;

export const Sample = z.object({
  cases: z.array(SampledCase),
  more: z.boolean().describe("Whether others wait behind these"),
});
export type Sample = z.infer<typeof Sample>;

const Thresholds = z.record(z.string(), z.number());

const Performance = z.object({
  thresholds: Thresholds,
  coverage: z.number(),
  accuracy: z.number().nullable().describe("Precision or recall, as the gate measures"),
  bound: z.number().describe("The accuracy's lower bound"),
  trials: z.number(),
  errors: z.number(),
});

export const Measurement = z.object({
  flow: z.string().nullable(),
  gate: z.string(),
  measure: z.enum(["precision", "recall"]),
  target: z.number(),
  rows: z.number(),
  model: z.string().nullable(),
  summary: z.string(),
  advice: z.object({ meaning: Label, next: Label }).describe("In plain words"),
  current: Performance.nullable().describe("At the thresholds that were in force when it was measured"),
  proposed: Performance.nullable(),
});
export type Measurement = z.infer<typeof Measurement>;

export const Version = z
  .object({
    version: z.number(),
    calibrationId: z.number(),
    thresholds: Thresholds,
    appliedBy: z.string(),
    appliedAt: Time,
  })
  .meta({ id: "Version" });
export type Version = z.infer<typeof Version>;

export const LatestCalibration = z.object({
  id: z.number(),
  source: z.string(),
  at: Time,
  simulated: z.boolean(),
  gates: z.array(Measurement),
  whyNotApplicable: z.string().nullable(),
});
export type LatestCalibration = z.infer<typeof LatestCalibration>;

/** One of the events that a calibration sends as it runs. */
export type CalibrationProgress = { done: number; total: number } | { id: number } | { message: string };

export const CalibrationStatus = z.object({
  latest: LatestCalibration.nullable(),
  thresholds: Thresholds.describe("What a new case gets"),
  versions: z.array(Version).describe("Those in force, newest first"),
  doubts: z.array(z.object({ code: z.string(), version: z.number(), gate: z.string(), message: z.string() })),
});
export type CalibrationStatus = z.infer<typeof CalibrationStatus>;
