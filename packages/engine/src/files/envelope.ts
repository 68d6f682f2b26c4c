import { createHash } from "node:crypto";

/** What the sender says of all the events, for those that do not say it themselves. */
export interface Defaults {
  type?: string;
  subject?: string;
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Completes an event. Whatever is still wrong with it is left for the intake to name. */
export function withDefaults(value: unknown, { type, subject }: Defaults): unknown {
  if (!isObject(value)) return value;
  if (type !== undefined && !("data" in value)) {
    const id = `${type}-${digestOf([subject, value])}`;
    return { id, type, ...(subject !== undefined && { subject }), data: value };
  }
  const missing = Object.entries({ type, subject }).filter(
    ([key, given]) => given && (value[key] ?? null) === null,
  );
  return { ...value, ...Object.fromEntries(missing) };
}

/** The same for the same content, however it is spaced and its keys are ordered. */
function digestOf(content: unknown): string {
  const json = JSON.stringify(content, (_key, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
  return createHash("sha256").update(json).digest("hex").slice(0, 20);
}
