import { z } from "zod";
import type { Ability, FileRef } from "./chat.ts";
import type { CaseTable } from "./columns.ts";
import type { Changes } from "./errors.ts";
import { describeIssues, ReplayFault } from "./errors.ts";
import type { Exhibit, Exhibits, Label, OfficeLanguage } from "./exhibits.ts";
import type { Json } from "./json.ts";
import type { Answers, Questions } from "./questions.ts";
import type { Route } from "./replay/journal.ts";
import type { ModelName, Steps } from "./steps.ts";
import { type Duration, toMs } from "./time.ts";

/** The event that opened a case. */
export interface FlowEvent<Data> {
  id: string;
  type: string;
  subject: string | null;
  /** Null unless the config has `tenants`. */
  tenant: string | null;
  data: Data;
  receivedAt: Date;
  /** Empty unless the flow has `files: true`. */
  files: FileRef[];
}

export type Thresholds = Record<string, number>;

/** A case keeps the thresholds, settings, currency, time zone and language that it started with. */
export interface FlowContext<T extends Thresholds = Thresholds, Settings = unknown> {
  step: Steps;
  thresholds: T;
  settings: Settings;
  currency: string;
  timeZone: string;
  /** Of what the flow writes for operators. */
  language: OfficeLanguage;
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
  /** Counted from the event's arrival. Defaults to 48 hours. */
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
  /** What the console tells operators of the consequences of their actions in this flow. */
  explain?: {
    /** Who reads the text that goes with a decision. */
    text?: Label;
    /** What a decision with no text sends. */
    noText?: Label;
    /** What becomes of new cases while nothing can triage them. */
    noTriage?: Label;
  };
  /** For the console: Romanian for the flow's English sentences and names. "{}" stands for a part that varies. */
  romanian?: Record<string, string>;
  /** The lists that `worthit table` and the console make from this flow's cases, by name. */
  columns?: Record<string, CaseTable<Data>>;
  /** The decisions whose thresholds `worthit calibrate` can measure. */
  gates?: readonly Gate[];
  /** With this, the flow's events may carry files. */
  files?: boolean;
  /** What the flow's steps ask of each model, so that a model which cannot do it is named at the start. */
  needs?: Partial<Record<ModelName, readonly Ability[]>>;
  /** Explains an edit to the flow's effects, for the cases that are still open. */
  changes?: Changes;
  /** With "strict", an open case has a fault unless every step and question is as its journal recorded. */
  replay?: "strict";
  /** Opens a case at each time that `cron` names, in the config's time zone. `data` may be a function of that time. */
  schedule?: { cron: string; data?: Json | ((dueAt: Date) => unknown) };
  /** The most cases of this flow, or of each subject in it, that may run at once on all workers together. */
  concurrency?: { limit: number; by?: "subject" };
  run(event: FlowEvent<Data>, context: FlowContext<T, Settings>): Promise<unknown>;
}

const FLOW_TYPE = /^[A-Za-z][\w.-]{0,99}$/;

const names = z.array(z.string()).optional();
const Rules = z
  .object({
    changes: z
      .strictObject({ added: names, removed: names, renamed: z.record(z.string(), z.string()).optional() })
      .optional(),
    replay: z.literal("strict").optional(),
    columns: z
      .record(
        z.string().regex(FLOW_TYPE),
        z.object({ headings: z.record(z.string(), z.unknown()), row: z.function() }),
      )
      .optional(),
    schedule: z.object({ cron: z.string() }).optional(),
    concurrency: z.strictObject({ limit: z.int().min(1), by: z.literal("subject").optional() }).optional(),
  })
  .refine(({ changes, replay }) => !(changes && replay), 'a strict flow allows no "changes"');

export function defineFlow<Data, T extends Thresholds = Record<never, number>, Settings = undefined>(
  flow: Flow<Data, T, Settings>,
): Flow<Data, T, Settings> {
  if (!FLOW_TYPE.test(flow.type)) {
    throw new TypeError(`"${flow.type}" cannot be a flow's type. Use letters, digits, ".", "-" and "_".`);
  }
  deadlineMsOf(flow);
  const { error } = Rules.safeParse(flow);
  if (error) throw new TypeError(`The ${flow.type} flow has a wrong option: ${describeIssues(error.issues)}`);
  return flow;
}

export const isFlow = (value: unknown): value is Flow =>
  typeof value === "object" && value !== null && "type" in value && "data" in value && "run" in value;

export const deadlineMsOf = (flow: Pick<Flow, "deadline">): number => toMs(flow.deadline ?? "48h");
export const firstQueueOf = (flow: Pick<Flow, "queue">): "fast" | "expensive" => flow.queue ?? "fast";

/** A gate's figures, each under the name of the threshold that it is compared with. */
export type GateFigures = Record<string, number>;

/**
 * A decision that a flow makes by comparing triage answers with thresholds, and that can be calibrated. It
 * opens when each of its figures reaches its threshold. A label says whether it should have.
 */
export interface Gate<Data = unknown, Q extends Questions = Questions> {
  /** Unique in its flow. Labels go by this name. */
  name: string;
  /** What a person is asked about a case. Yes means that the gate should open. */
  ask: Label;
  /** The flow's triage step, and the questions that it asks. */
  step: string;
  questions: Q;
  /**
   * "precision" bounds the share of wrong cases among those that the gate opens for. "recall" bounds the share that
   * it misses among those that it should open for.
   */
  measure: "precision" | "recall";
  /** The names of the gate's thresholds. Calibration gives them all one value. With no names, it only measures. */
  thresholds: readonly string[];
  /**
   * The route that a case takes when the gate opens. What-if counts errors by it, and shadow mode derives labels
   * from it.
   */
  route?: Route;
  /** Each figure is from 0 to 1. Return null for a case that the gate would not open for at any threshold. */
  figures(
    answers: Answers<Q>,
    event: FlowEvent<Data>,
    context: Omit<FlowContext, "step" | "thresholds">,
  ): GateFigures | null | Promise<GateFigures | null>;
}

/** A file that someone sent. One from a folder or a ZIP is named by its path through them. */
export interface InputFile {
  name: string;
  bytes: Uint8Array;
}

/** What became of one file, or of several that belong together. */
export type Reading = {
  files: string[];
  /** What each of a pair of files was taken for. The reader then has the option `swap`, for the second file's name. */
  roles?: Label[];
} /** `attach` becomes the event's files. */ & (
  | { kind: "event"; id: string; subject?: string; data: unknown; attach?: InputFile[] }
  /** It needs a partner, which was not among the files. */
  | { kind: "unpaired"; reason: string }
  | { kind: "refused"; reason: string }
);

export interface ReadContext<Settings = unknown> {
  /** The reader's own options that were given, by name. */
  options: Record<string, string | undefined>;
  settings: Settings;
  timeZone: string;
}

export type BinaryKind = "pdf" | "image" | "xlsx";

export interface Reader<Settings = unknown> {
  /**
   * Options for what a file may leave unsaid, each with a line of help. `worthit send` takes each as `--name
   * VALUE`.
   */
  options?: Record<string, string>;
  /** The kinds of file that it reads beside text. */
  takes?: readonly BinaryKind[];
  /** Whether a file is plainly this flow's, so that it can be sent without `--type`. */
  recognises?(file: InputFile): boolean;
  /** An event's id should follow from the files' content, so that sending them twice opens one case. */
  read(files: InputFile[], context: ReadContext<Settings>): Iterable<Reading> | AsyncIterable<Reading>;
}

/** In "shadow", an automatic reply goes out only if a person approves it. */
export type FlowMode = "live" | "shadow";

/** The part of the config that flows read. A case keeps the one it started with, so that replay agrees. */
export interface Policy {
  thresholds: Thresholds;
  settings: { [key: string]: Json | undefined };
  currency: string;
  timeZone: string;
  /** Absent for English. */
  language?: OfficeLanguage;
  /** One mode for all flows, or one for each flow. The default is "live". */
  mode?: FlowMode | Record<string, FlowMode>;
  /** Each tenant's own settings, with "default" for any other. Absent unless the config has `tenants`. */
  tenants?: Record<string, Policy["settings"]>;
}

/** A tenant's own settings take the place of the config's, key by key. */
export function policyOfTenant({ tenants, ...policy }: Policy, tenant?: string | null): Policy {
  if (!tenants) return policy;
  return {
    ...policy,
    settings: {
      ...policy.settings,
      ...tenants[tenant && Object.hasOwn(tenants, tenant) ? tenant : "default"],
    },
  };
}

export function contextOf(
  flow: Flow,
  policy: Policy,
  tenant: string | null = null,
): Omit<FlowContext, "step"> & { mode: FlowMode } {
  const settings = flow.settings?.safeParse(policyOfTenant(policy, tenant).settings);
  if (settings?.error) {
    const why = describeIssues(settings.error.issues, ["settings"]);
    throw new ReplayFault(`The ${flow.type} flow does not accept this case's settings: ${why}`);
  }
  const mode = (typeof policy.mode === "object" ? policy.mode[flow.type] : policy.mode) ?? "live";
  return {
    currency: policy.currency,
    timeZone: policy.timeZone,
    language: policy.language ?? "en",
    thresholds: { ...flow.thresholds, ...policy.thresholds },
    settings: settings?.data,
    mode,
  };
}
