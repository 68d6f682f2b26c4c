import type { Config } from "@worthit/cases";
import type { Policy } from "@worthit/flow";

/** A config with some keys set anew. Only those keys differ for a case: it keeps the rest of what it ran under. */
export interface Change {
  config: Config;
  /** Each as its path, such as ["budgets", "expensive", "day"]. */
  keys: string[][];
}

/** Whether the change sets this key, one under it or one above it. */
export const touches = ({ keys }: Change, ...path: string[]): boolean =>
  keys.some((key) => key.every((part, depth) => part === (path[depth] ?? part)));

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isRecord(value) ? value[key] : undefined), root);

/** A copy with one value replaced. */
export function withValue<Root extends object>(root: Root, [key, ...rest]: string[], value: unknown): Root {
  if (key === undefined) return root;
  const child = valueAt(root, [key]);
  return { ...root, [key]: rest.length === 0 ? value : withValue(isRecord(child) ? child : {}, rest, value) };
}

export function amendPolicy(policy: Policy, { keys, config }: Change): Policy {
  return keys
    .filter(([first]) => first === "thresholds" || first === "settings")
    .reduce((amended, key) => withValue(amended, key, valueAt(config.policy, key)), policy);
}
