import { parseJson } from "@worthit/flow";
import { Command, InvalidArgumentError, Option } from "commander";
import { DateTime } from "luxon";

export function command(name: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  worthit ${example}`);
  return new Command(name).description(description).addHelpText("after", `\nExample:\n${lines.join("\n")}`);
}

export const jsonOption = (): Option =>
  new Option("--json", "print JSON, and nothing else, on standard output");

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export const portNumber = wholeNumber(0, 65_535);

export const portOption = (flags: string, description: string): Option =>
  new Option(flags, description).argParser(portNumber);

export const hostOption = (): Option =>
  new Option("--host <address>", "the address to listen on").default("127.0.0.1");

export function minutes(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a number of minutes, such as 4 or 2.5.");
}

export function day(text: string): string {
  if (/^\d{4}-\d\d-\d\d$/.test(text) && DateTime.fromISO(text).isValid) return text;
  throw new InvalidArgumentError("Expected a date such as 2026-09-30.");
}

export function jsonValue(text: string): unknown {
  const value = parseJson(text);
  if (value !== undefined) return value;
  throw new InvalidArgumentError(`Expected JSON, such as '{"amount":"12.50"}' or '"some text"'.`);
}
