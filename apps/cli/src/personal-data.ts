import { createInterface } from "node:readline/promises";
import {
  countPersonalData,
  erasePersonalData,
  exportOf,
  findPersonalData,
  type Owner,
  type PersonalData,
  type PersonalDataCounts,
  type System,
  tenantField,
  tenantsOfSubject,
} from "@worthit/cases";
import { ConfigError, messageOf } from "@worthit/flow";
import { DEFAULT_TENANT } from "@worthit/ledger";
import type { Command } from "commander";
import { jsonOption, scopeOf } from "./options.ts";
import { complain, fail, print, printJson } from "./print/output.ts";
import { STANDARD_OUTPUT, tallyLines, writeCopy } from "./print/personal-data.ts";

export interface EraseOptions {
  yes?: boolean;
  export?: string | true;
  json?: boolean;
}

export const withEraseOptions = (verb: Command): Command =>
  verb
    .option("--export [file]", "first write their copy as JSON, to a new file or to standard output")
    .option("--yes", "do not ask")
    .addOption(jsonOption());

/** Two tenants can each have a subject of one name, so `--tenant` is needed for any but the default tenant's. */
export async function subjectOf(system: System, subject: string, tenant: string | undefined): Promise<Owner> {
  if (subject === "") throw new ConfigError("The subject and the file cannot be empty.");
  const tenants = scopeOf(system, tenant) ?? (await tenantsOfSubject(system.db.sql, subject));
  if (tenant === undefined && tenants.some((name) => name !== DEFAULT_TENANT))
    throw new ConfigError(
      `Say whose subject it is, with --tenant. These have one of that name: ${tenants.join(", ")}.`,
    );
  return { subject, tenant: tenant ?? DEFAULT_TENANT };
}

const find = (system: System, { subject, tenant }: Owner): Promise<PersonalData> =>
  findPersonalData(system, subject, tenant);

const nameOf = ({ subject, tenant }: Owner): string => subject ?? tenant;

export async function exportTo(system: System, owner: Owner, target = STANDARD_OUTPUT): Promise<void> {
  if (target === "") throw new ConfigError("The subject and the file cannot be empty.");
  const found = await find(system, owner);
  await writeCopy(target, exportOf(system, found));
  const { cases, rejectedEvents, streamEvents, records } = countPersonalData(found);
  for (const line of tallyLines("Copied", nameOf(owner), { cases, rejectedEvents, streamEvents, records }))
    complain(line);
}

export async function eraseAsked(
  system: System,
  owner: Owner,
  { yes, export: asked, json }: EraseOptions,
): Promise<void> {
  const target = asked === true ? STANDARD_OUTPUT : asked;
  if (target === "") throw new ConfigError("The subject and the file cannot be empty.");
  if (!yes && !(await agreesTo(nameOf(owner), countPersonalData(await find(system, owner)))))
    return fail("Nothing was erased.");

  const found = await find(system, owner);
  if (target) {
    await writeCopy(target, exportOf(system, found)).catch((cause) => {
      throw new Error(`Nothing was erased, since the copy could not be written: ${messageOf(cause)}`, {
        cause,
      });
    });
  }
  await erasePersonalData(system, found).catch((cause) => {
    throw new Error(`The erasure is not finished. Run it again: ${messageOf(cause)}`, { cause });
  });

  const tally = countPersonalData(found);
  const toOutput = target === STANDARD_OUTPUT;
  const lines = tallyLines("Erased", nameOf(owner), tally);
  if (target && !toOutput) lines.push(`Their copy is in ${target}.`);
  if (toOutput) for (const line of lines) complain(line);
  else
    await (json
      ? printJson({ subject: owner.subject, ...tenantField(system.rules, owner.tenant), ...tally })
      : print(...lines));
}

async function agreesTo(subject: string, tally: PersonalDataCounts): Promise<boolean> {
  for (const line of tallyLines("To be erased", subject, tally)) complain(line);
  if (!process.stdin.isTTY)
    throw new ConfigError("Nothing was erased or exported. There is no terminal to ask on, so pass --yes.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("This cannot be undone. Erase? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
