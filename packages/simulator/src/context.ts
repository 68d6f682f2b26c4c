import type { Billing } from "./bill.ts";
import type { Classifier } from "./classifier/classifier.ts";
import type { PromptCache } from "./claude/cache.ts";
import type { Director } from "./script.ts";

/** What the providers share. */
export interface Context {
  classifier: Classifier;
  director: Director;
  billing: Billing;
  cache: PromptCache;
  /** Takes what a script throws, or a bug in the simulator. */
  onError(error: unknown): void;
}
