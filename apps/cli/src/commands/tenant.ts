import {
  adoptHistory,
  type BudgetFigures,
  changeTenant,
  issueIngestToken,
  LimitText,
  revokeIngestTokens,
  type Store,
  type System,
  TenantChange,
  type TenantView,
  tenantViews,
  Weight,
} from "@worthit/cases";
import { ConfigError, describeIssues } from "@worthit/flow";
import { readable } from "@worthit/ledger";
import { type Command, InvalidArgumentError } from "commander";
import { withReader, withStore, withSystem } from "../context.ts";
import { command, jsonOption, requireTenants, tenantName } from "../options.ts";
import { type EraseOptions, eraseAsked, exportTo, withEraseOptions } from "../personal-data.ts";
import { complain, counted, fail, print, printJson, printList } from "../print/output.ts";

const verb = (name: string, description: string, example: string): Command =>
  command(name, description, `tenant ${example}`).argument("<id>", "the tenant", tenantName);

/** Runs the work only if the config has tenants. */
const withTenants = (of: Command, work: (system: System) => Promise<void>, readOnly = false): Promise<void> =>
  withSystem(
    of,
    (system) => {
      requireTenants(system);
      return work(system);
    },
    readOnly,
  );

function printTenants(store: Store, rows: TenantView[], json?: boolean): Promise<void> {
  const used = ({ spentUsd, limitUsd }: BudgetFigures): string =>
    `${readable(spentUsd)} of ${limitUsd === null ? "no limit" : readable(limitUsd)}`;
  return printList(store, rows, {
    json,
    empty: "There are no tenants.",
    columns: {
      tenant: (row) => `${row.tenant}${row.paused ? " (paused)" : ""}`,
      "weight>": (row) => row.weight,
      "open cases>": (row) => row.openCases,
      "today $": (row) => used(row.day),
      "this month $": (row) => used(row.month),
    },
  });
}

function change(of: Command, id: string, given: object, json?: boolean): Promise<void> {
  const { data, error } = TenantChange.safeParse(given);
  if (error) throw new ConfigError(`--${describeIssues(error.issues)}`);
  return withTenants(of, async (system) => {
    const result = await changeTenant(system, id, data);
    if (!result.ok) throw new ConfigError(`--${result.message}`);
    await printTenants(system, await tenantViews(system, [id]), json);
    if (result.recalled > 0) complain(`Deferred cases that now try again: ${result.recalled}.`);
  });
}

function limit(text: string): string {
  const { error } = LimitText.safeParse(text);
  if (!error || text === "none" || text === "config") return text;
  throw new InvalidArgumentError(
    `${describeIssues(error.issues).replace(", or null for no limit", ', or "none", or "config"')}.`,
  );
}

function weight(text: string): number | "config" {
  if (text === "config") return text;
  if (Weight.safeParse(Number(text)).success) return Number(text);
  throw new InvalidArgumentError('Expected a number from 0.01 to 1000, or "config".');
}

const set = verb(
  "set",
  "set a tenant's budgets or weight, with no restart",
  "set acme --month '200 USD' --weight 3",
)
  .option("--day <limit>", 'such as "5 USD"; "none" for no limit, "config" for the config\'s', limit)
  .option("--month <limit>", "likewise, for a month", limit)
  .option("--weight <n>", "its share of the turns while others are busy too", weight)
  .addOption(jsonOption())
  .action((id: string, { json, ...given }: { json?: boolean; day?: string; month?: string }) => {
    if (Object.keys(given).length === 0)
      throw new ConfigError("Say what to set: --day, --month or --weight.");
    const values = Object.entries(given).map(([name, value]) => [name, value === "none" ? null : value]);
    return change(set, id, Object.fromEntries(values), json);
  });

const list = command("list", "list the tenants, with what each has spent", "tenant list")
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withReader(list, async (store) => {
      requireTenants(store);
      await printTenants(store, await tenantViews(store), json);
    }),
  );

const switching = (of: Command, paused: boolean): Command =>
  of
    .addOption(jsonOption())
    .action((id: string, { json }: { json?: boolean }) => change(of, id, { paused }, json));

const pause = switching(
  verb("pause", "keep a tenant's cases from running; its events are still taken", "pause acme"),
  true,
);
const resume = switching(verb("resume", "let a paused tenant's cases run", "resume acme"), false);

const token = command(
  "token",
  "print an ingest token for some tenants only, and end their last",
  "tenant token acme",
)
  .argument("<id...>", "the tenants", (text, earlier: string[] = []) => [...earlier, tenantName(text)])
  .option("--revoke", "end every ingest token that reaches any of them, and make none")
  .action((ids: string[], { revoke }: { revoke?: boolean }) =>
    withStore(token, async (store) => {
      requireTenants(store);
      if (revoke) return print(`Ended ${counted(await revokeIngestTokens(store.db.sql, ids), "token")}.`);
      await print(await issueIngestToken(store.db.sql, ids));
      complain(`This token sends only for ${ids.join(", ")}, and is shown only now.`);
    }),
  );

const adopt = verb("adopt", "give a tenant the history from before there were tenants", "adopt acme")
  .addOption(jsonOption())
  .action((id: string, { json }: { json?: boolean }) =>
    withStore(adopt, async (store) => {
      requireTenants(store);
      const result = await adoptHistory(store, id);
      if (!result.ok) return fail(result.message);
      await (json
        ? printJson({ tenant: id, cases: result.cases })
        : print(
            `${id} now has ${counted(result.cases, "more case")}, with their subjects, records and files.`,
          ));
    }),
  );

const exportAll = verb("export", "write all that is kept of a tenant, as JSON", "export acme acme.json")
  .argument("[file]", "a new file; without one, standard output")
  .action((id: string, target: string | undefined) =>
    withTenants(exportAll, (system) => exportTo(system, { tenant: id, subject: null }, target), true),
  );

const eraseAll = withEraseOptions(
  verb("erase", "remove a tenant's content for good; its bills stay", "erase acme --export acme.json"),
).action((id: string, options: EraseOptions) =>
  withTenants(eraseAll, (system) => eraseAsked(system, { tenant: id, subject: null }, options)),
);

export const tenant = command("tenant", "manage the tenants", "tenant list")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();
for (const each of [list, set, pause, resume, token, adopt, exportAll, eraseAll])
  tenant.addCommand(each.copyInheritedSettings(tenant));
