import type { Json } from "@worthit/models";
import type { z } from "zod";
import { type Duration, toMs } from "./duration.ts";
import type { Exhibit, Exhibits } from "./exhibits.ts";
import type { Gate } from "./gates.ts";
import type { Reader } from "./reader.ts";
import type { Steps } from "./steps.ts";

/** The event that opened a case. */
export interface FlowEvent<Data> {
  id: string;
  type: string;
  subject: string | null;
  data: Data;
  receivedAt: Date;
}

export type Thresholds = Record<string, number>;

/** A case keeps the thresholds, settings, currency and time zone that it started with. */
export interface FlowContext<T extends Thresholds = Thresholds, Settings = unknown> {
  step: Steps;
  thresholds: T;
  settings: Settings;
  currency: string;
  timeZone: string;
}

/** A labelled example, from which the simulator learns to answer a flow's questions. */
export interface Example {
  /** The part of a triage state, or of a JSON prompt, that decides the answers. Other parts are ignored. */
  state: Json;
  /** By question, or by enum field of a Claude schema: an option's name, yes or no, or a level from 0. */
  answers: Record<string, string | boolean | number>;
}

export interface Flow<Data = unknown, T extends Thresholds = Thresholds, Settings = unknown> {
  /** The `type` of the events that this flow handles. */
  type: string;
  data: z.ZodType<Data>;
  /** Where a case starts, and where it resumes after a decision: "expensive" for a flow with no triage. */
  queue?: "fast" | "expensive";
  /** Counted from the event's arrival. 48 hours if absent. */
  deadline?: Duration;
  /** The defaults, which `thresholds` in the config overrides by name. */
  thresholds?: T;
  /** An object schema for the keys of the config's `settings` that this flow reads. */
  settings?: z.ZodType<Settings> & { shape: object };
  /** The urgency that a case starts with, for work that must jump its first queue. */
  urgency?(data: Data): number;
  /** With this, `retention` deletes the records that a case was the first to write. Otherwise they outlive it. */
  recordsExpire?: boolean;
  examples?: readonly Example[];
  /** Turns the files that people send into this flow's events. */
  reader?: Reader<Settings>;
  /** What the console shows of an event, beyond its raw data. */
  exhibits?(...of: Parameters<Exhibits<Data>>): Exhibit[];
  /** The decisions whose thresholds `worthit calibrate` can measure. */
  gates?: readonly Gate[];
  run(event: FlowEvent<Data>, context: FlowContext<T, Settings>): Promise<unknown>;
}

const FLOW_TYPE = /^[A-Za-z][\w.-]{0,99}$/;

export function defineFlow<Data, T extends Thresholds = Record<never, number>, Settings = undefined>(
  flow: Flow<Data, T, Settings>,
): Flow<Data, T, Settings> {
  if (!FLOW_TYPE.test(flow.type)) {
    throw new TypeError(`"${flow.type}" cannot be a flow's type. Use letters, digits, ".", "-" and "_".`);
  }
  deadlineMsOf(flow);
  return flow;
}

export const deadlineMsOf = (flow: Pick<Flow, "deadline">): number => toMs(flow.deadline ?? "48h");
export const firstQueueOf = (flow: Pick<Flow, "queue">): "fast" | "expensive" => flow.queue ?? "fast";
