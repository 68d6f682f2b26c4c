import { once } from "node:events";
import { DateTime } from "luxon";

/** Shows control characters as escapes, so that a member's text cannot drive the terminal or fake a line. */
export function safe(text: string): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, (character) =>
    character === "\n" ? "\\n" : escaped(character),
  );
}

export async function print(...lines: string[]): Promise<void> {
  if (!process.stdout.write(`${lines.map(safe).join("\n")}\n`)) await once(process.stdout, "drain");
}

export async function printJson(value: unknown): Promise<void> {
  if (!process.stdout.write(`${JSON.stringify(value)}\n`)) await once(process.stdout, "drain");
}

export const complain = (message: string): void => console.error(safe(message));

export function fail(message: string): void {
  complain(`worthit: ${message}`);
  process.exitCode = 1;
}

export const indented = (text: string, by: string): string[] => text.split(/\r?\n/).map((line) => by + line);

export function clipped(text: string, most: number): string {
  const line = text.slice(0, 4 * most).replace(/\s+/g, " ");
  return [...line].length > most ? `${[...line].slice(0, most - 1).join("")}…` : line;
}

export const timeIn = (zone: string, iso: string, format = "yyyy-MM-dd HH:mm"): string =>
  DateTime.fromISO(iso, { zone }).toFormat(format);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const SIMULATED_NOTICE = "Simulated: the models are local stand-ins, and no money was spent.";
