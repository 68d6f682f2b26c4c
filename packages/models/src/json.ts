const BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

/** JSON in which each lone surrogate, in a key or a value, has become U+FFFD. */
export function wellFormedJson(value: unknown): string {
  const json = JSON.stringify(value);
  // JSON.stringify writes a whole pair as it is, so every escaped surrogate is a lone one.
  if (!json.includes("\\ud")) return json;
  return json.replace(BACKSLASH_OR_SURROGATE, (match) => (match === "\\\\" ? match : "\ufffd"));
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
