const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const PATTERN = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;

/** A length of time, such as "500ms", "30s", "2m", "48h" or "7d". */
export type Duration = `${number}${keyof typeof UNIT_MS}`;

export function isDuration(text: unknown): text is Duration {
  return typeof text === "string" && PATTERN.test(text);
}

export function toMs(duration: Duration): number {
  const [, amount, unit] = PATTERN.exec(duration) ?? [];
  const unitMs = Object.entries(UNIT_MS).find(([name]) => name === unit)?.[1];
  if (!unitMs)
    throw new RangeError(`"${duration}" is not a length of time. Write it like "30s", "2m" or "48h".`);
  return Math.round(Number(amount) * unitMs);
}

export const later = (time: Date, ms: number): Date => new Date(time.getTime() + ms);
