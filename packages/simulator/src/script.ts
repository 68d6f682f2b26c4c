import type { Provider, TokenCounts } from "./bill.ts";
import { type Random, seededRandom } from "./random.ts";

export interface Call {
  provider: Provider;
  kind: "call" | "batch_item" | "batch_create" | "batch_get" | "batch_list" | "batch_results";
  holdId: string | null;
  /** The request's JSON, or a batch item's `params`. Empty for a GET. */
  body: Record<string, unknown>;
}

const ERROR_FAULTS = [
  "no_credit",
  "bad_key",
  "rate_limited",
  "spend_limit",
  "overloaded",
  "server_error",
  "timeout_error",
] as const;
const HTTP_FAULTS = [...ERROR_FAULTS, "gateway_html", "firewall", "garbage", "hang", "cut"] as const;
const ITEM_FAULTS = ["errored", "expired"] as const;

/** A fault that each provider reports in its own words. */
export type ErrorFault = (typeof ERROR_FAULTS)[number];
export type FaultName = (typeof HTTP_FAULTS)[number] | (typeof ITEM_FAULTS)[number] | "refusal";

/** A number is a noul's probability or a score; a string is a choice made with full confidence. */
export type ScriptedAnswer =
  | number
  | boolean
  | string
  | { choice: string; confidence?: number }
  | { score: number; confidence?: number };

/** Whatever is left out happens as it ordinarily would. */
export interface Directive {
  /** By question id, for Jev and for Claude as its stand-in. */
  answers?: Record<string, ScriptedAnswer>;
  text?: string;
  json?: unknown;
  toolCalls?: { name: string; input: unknown }[];
  stopReason?: string;
  /** Reported and billed exactly, even above `max_tokens`. With null, the call is billed but reports nothing. */
  usage?: Partial<TokenCounts> | null;
  /** The refusal's category. */
  refuse?: string | null;
  afterOutput?: boolean;
  fault?: FaultName;
  retryAfterSeconds?: number;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a script that only watches or waits returns nothing
export type Script = (call: Call) => Directive | undefined | void | Promise<Directive | undefined | void>;

export interface RandomFaults {
  seed: number;
  /** The share of calls that fail, from 0 to 1. */
  rate: number;
  /** All of them if absent. */
  kinds?: readonly FaultName[];
}

/** Decides what becomes of each valid call: by the script if it says, and otherwise by the random faults. */
export class Director {
  script: Script | undefined;
  readonly #faults: RandomFaults;
  readonly #random: Random;

  constructor(faults: RandomFaults = { seed: 0, rate: 0 }) {
    if (!(faults.rate >= 0 && faults.rate <= 1)) {
      throw new RangeError(`faults.rate must be from 0 to 1, not ${faults.rate}.`);
    }
    this.#faults = faults;
    this.#random = seededRandom(faults.seed);
  }

  async direct(call: Call): Promise<Directive> {
    const directive = (await this.script?.(call)) ?? this.#roll(call);
    return directive.fault === "refusal" ? { refuse: null, ...directive } : directive;
  }

  #roll(call: Call): Directive {
    if (this.#random() >= this.#faults.rate) return {};
    const kinds = faultsThatFit(call).filter((kind) => this.#faults.kinds?.includes(kind) ?? true);
    const fault = this.#pick(kinds);
    if (fault !== "refusal") return { fault };
    return { refuse: this.#pick(["cyber", "bio", "general_harms"]), afterOutput: this.#random() < 0.25 };
  }

  #pick<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.#random() * items.length)];
  }
}

export function isErrorFault(fault: FaultName): fault is ErrorFault {
  return ERROR_FAULTS.some((name) => name === fault);
}

function faultsThatFit({ provider, kind }: Call): readonly FaultName[] {
  if (kind === "batch_item") return [...ITEM_FAULTS, "refusal"];
  return provider !== "jev" && kind === "call" ? [...HTTP_FAULTS, "refusal"] : HTTP_FAULTS;
}
