export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? "");
}

/** Every string in a value, with its path. The items of an array share one path. */
export function stringLeaves(value: unknown, path = ""): { path: string; text: string }[] {
  if (typeof value === "string") return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item) => stringLeaves(item, `${path}[]`));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => stringLeaves(item, `${path}.${key}`));
}

export function allText(value: unknown): string {
  return stringLeaves(value)
    .map((leaf) => leaf.text)
    .join("\n");
}

export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => nestsDeeperThan(levels - 1, item));
}

export function hasLoneSurrogate(value: unknown): boolean {
  if (typeof value === "string") return !value.isWellFormed();
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([key, item]) => !key.isWellFormed() || hasLoneSurrogate(item));
}

/** Parts a text into the JSON objects that it holds and the prose around them. */
export function splitObjects(text: string): { objects: JsonObject[]; prose: string } {
  const objects: JsonObject[] = [];
  let prose = "";
  let proseStart = 0;
  for (const { index } of text.matchAll(/\{\s*"/g)) {
    if (index < proseStart) continue;
    const end = closingBraceAfter(text, index);
    const value = parseJson(text.slice(index, end));
    if (!isObject(value)) continue;
    objects.push(value);
    prose += text.slice(proseStart, index);
    proseStart = end;
  }
  return { objects, prose: (prose + text.slice(proseStart)).replace(/\s+/g, " ").trim() };
}

function closingBraceAfter(text: string, start: number): number {
  let depth = 0;
  for (const token of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}]/g)) {
    if (token[0] === "{") depth++;
    if (token[0] === "}" && --depth === 0) return start + token.index + 1;
  }
  return text.length;
}
