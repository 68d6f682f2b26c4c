import type { z } from "zod";

/** Wrong usage or a wrong setting. The message names it, and says what to do. */
export class ConfigError extends Error {}

/** The flow no longer does what its journal says, or breaks a rule of replay. Running it again cannot help. */
export class ReplayFault extends Error {}

/** What has become of a flow's effects since its open cases began. A name also stands for the steps under it. */
export interface Changes {
  added?: readonly string[];
  removed?: readonly string[];
  /** The new name for each old one. */
  renamed?: Readonly<Record<string, string>>;
}

/** The fault of a flow that takes another path than its journal records. */
export class JournalMismatch extends ReplayFault {
  /** The changes that could explain it, the likeliest first. */
  readonly explanations: Changes[];

  constructor(message: string, explanations: Changes[] = []) {
    super(message);
    this.explanations = explanations;
  }
}

export const describeLateSteps = (names: string[]): string =>
  `returned before it called ${names
    .slice(0, 10)
    .map((name) => `"${name}"`)
    .join(", ")}${names.length > 10 ? " and more" : ""}, so those steps were not taken. ` +
  "Await every step: use a for loop in place of forEach.";

const MAX_ISSUES = 5;

/** A field's path as one would write it in code: `data.readings[3].at`. */
export function fieldOf(path: readonly PropertyKey[]): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").replace(/^\./, "");
}

/** One line that names each wrong field and what is wrong with it. */
export function describeIssues(issues: readonly z.core.$ZodIssue[], under: PropertyKey[] = []): string {
  const lines = issues.slice(0, MAX_ISSUES).map(({ path, message }) => {
    const field = fieldOf([...under, ...path]);
    return field ? `${field}: ${message}` : message;
  });
  if (issues.length > MAX_ISSUES) lines.push(`and ${issues.length - MAX_ISSUES} more`);
  return lines.join("; ");
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
