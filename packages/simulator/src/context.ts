import type { Billing } from "./bill.ts";
import type { Classifier } from "./classifier/classifier.ts";
import type { Director } from "./script.ts";

/** What the two providers share. */
export interface Context {
  classifier: Classifier;
  director: Director;
  billing: Billing;
  /** Takes what a script throws, or a bug in the simulator. */
  onError(error: unknown): void;
}
