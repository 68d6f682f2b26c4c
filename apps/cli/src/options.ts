import { userInfo } from "node:os";
import { type Config, type Days, daysIn, NO_TENANTS, TenantName, type TenantScope } from "@worthit/cases";
import { ConfigError, describeIssues, parseJson } from "@worthit/flow";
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

export function tenantName(text: string): string {
  const { error } = TenantName.safeParse(text);
  if (error) throw new InvalidArgumentError(`As a tenant's name, ${describeIssues(error.issues)}.`);
  return text;
}

export const tenantOption = (description = "only this tenant's"): Option =>
  new Option("--tenant <id>", description).argParser(tenantName);

/** For an option that may be given more than once. */
export const tenantsOption = (description: string): Option =>
  new Option("--tenant <id...>", description).argParser((text, earlier: string[] = []) => [
    ...earlier,
    tenantName(text),
  ]);

export function requireTenants({ rules }: Pick<Config, "rules">): void {
  if (!rules.tenants) throw new ConfigError(NO_TENANTS);
}

/** The scope that `--tenant` gives. */
export function scopeOf(config: Pick<Config, "rules">, tenant: string | undefined): TenantScope {
  if (tenant === undefined) return null;
  requireTenants(config);
  return [tenant];
}

function month(text: string): string {
  if (/^\d{4}-(0[1-9]|1[0-2])$/.test(text)) return text;
  throw new InvalidArgumentError("Expected a month such as 2026-09.");
}

export const monthOption = (description = "one month, such as 2026-09"): Option =>
  new Option("--month <month>", description).argParser(month);

export interface ListOptions extends Days {
  day?: string;
  month?: string;
  tenant?: string;
  csv?: boolean;
  json?: boolean;
}

/** Adds the options that choose days, a tenant and a format. */
export const withListOptions = (verb: Command): Command =>
  verb
    .addOption(monthOption())
    .option("--from <date>", "from this local day on", day)
    .option("--to <date>", "up to and including this local day", day)
    .addOption(tenantOption())
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .addOption(jsonOption());

export function daysOf(options: ListOptions): Days {
  const days = daysIn(options);
  if ("reason" in days) throw new ConfigError(days.reason);
  return days;
}

export function share(text: string): number {
  const value = text.endsWith("%") ? Number(`${text.slice(0, -1)}e-2`) : Number(text);
  if (value > 0 && value < 1) return value;
  throw new InvalidArgumentError("Expected a share between 0 and 1, such as 0.95.");
}

export function nameOf({ by }: { by?: string }): string {
  try {
    return by?.trim() || userInfo().username;
  } catch {
    throw new ConfigError("This account has no user name. Say who you are with --by.");
  }
}
