import type { CaseState, Decision, Duration, Finding, JsonObject, Route } from "@worthit/flow";
import type { CaseSender, Producer, Receipt } from "@worthit/sdk/producer";

export type EmbeddedRole = "ingest" | "fast" | "expensive" | "nightly";

export interface EmbedOptions {
  databaseUrl: string;
  redisUrl: string;
  /** Where the providers' keys are read. Defaults to `process.env`. */
  env?: Record<string, string | undefined>;
  /** Defaults to "warn". The log goes to standard error. */
  logLevel?: "debug" | "info" | "warn" | "error" | "silent";
}

/** The main fields of what `worthit case ID --json` gives. */
export interface EmbeddedCase {
  id: string;
  type: string;
  subject: string | null;
  /** Only when the config has `tenants`. */
  tenant?: string;
  state: CaseState;
  route: Route | null;
  reply: string | null;
  result: JsonObject;
  findings: Finding[];
  fault: string | null;
  cancelled: boolean;
  costUsd: string;
  data: unknown;
  steps: { name: string; kind: string; detail: object | null; result: object | null }[];
  simulated: boolean;
}

export interface EmbeddedDecision {
  approved: boolean;
  by: string;
  /** The person's roles in your application. Without this, they are those of the console's operator of that name. */
  roles?: string[];
  /** Needed once a case has asked more than once. */
  step?: string;
  /** From `case.waiting`. The decision is then declined if the proposal has changed since. */
  shown?: string;
  text?: string;
  amount?: string;
  values?: JsonObject;
  minutes?: number;
}

export type DecisionResult =
  | { ok: true; decision: Decision; awaits: number }
  | { ok: false; code: "not_found" | "conflict" | "invalid" | "forbidden"; message: string };

export interface WaitForCaseOptions {
  /** Defaults to "done". A case that is done, or has a fault, ends any wait. */
  state?: CaseState | CaseState[];
  /** Defaults to a minute. The wait then throws, and the case goes on. */
  timeout?: Duration;
  signal?: AbortSignal;
}

export interface Worthit extends CaseSender<Receipt> {
  /** Starts the roles, or all four, in this process. The other methods work without it. */
  start(roles?: EmbeddedRole[]): Promise<void>;
  /** Lets the calls under way end, books them, and closes the connections. */
  stop(): Promise<void>;
  /** Resolves once Postgres has the event. Give a flow and its event, or an event that has its `type`. */
  send: Producer<Receipt>["send"] &
    ((event: { id: string | number; type: string; [field: string]: unknown }) => Promise<Receipt>);
  decide(caseId: string, decision: EmbeddedDecision): Promise<DecisionResult>;
  getCase(caseId: string): Promise<EmbeddedCase | undefined>;
  waitForCase(caseId: string, options?: WaitForCaseOptions): Promise<EmbeddedCase>;
}
