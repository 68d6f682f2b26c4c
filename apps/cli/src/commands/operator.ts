import { text } from "node:stream/consumers";
import { type OperatorRole, ROLES } from "@worthit/cases";
import { Option } from "commander";
import { withReader, withStore } from "../context.ts";
import { command, jsonOption, requireTenants, tenantsOption } from "../options.ts";
import { complain, fail, print, printJson, printList, timeIn } from "../print/output.ts";

// The console is loaded on demand, since its web server would slow the start of every other command.
const loadConsole = () => import("@worthit/console");

interface AddOptions {
  role: OperatorRole;
  also?: string[];
  tenant?: string[];
  passwordStdin?: boolean;
  json?: boolean;
}

const add = command("add", "add an operator, and print their password once", "operator add NAME --role admin")
  .argument("<name>", "the name that their decisions will carry")
  .addOption(new Option("--role <role>", "what they may do").choices(ROLES).default("approver"))
  .option("--also <role...>", "roles of your own that a step may ask for, such as finance")
  .addOption(tenantsOption("the only tenants that they may see (default: all)"))
  .option("--password-stdin", "read the password from standard input, rather than make one up")
  .addOption(jsonOption())
  .action((name: string, { role, also, tenant: tenants, passwordStdin, json }: AddOptions) =>
    withStore(add, async (store) => {
      if (tenants) requireTenants(store);
      const { addOperator } = await loadConsole();
      const given = passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, "") : undefined;
      const password = await addOperator(store, { name, role, also, tenants, password: given });
      if (!password)
        return fail(`"${name}" is an operator already. To change a role or password, remove them first.`);
      if (json) return printJson({ name, role, password: given ? undefined : password });
      await print(
        `Added ${name}, as ${role}${tenants ? ` of ${tenants.join(", ")}` : ""}.`,
        ...(given ? [] : [`Password, shown only now: ${password}`]),
      );
    }),
  );

const remove = command(
  "remove",
  "remove an operator, which ends their sessions and token",
  "operator remove NAME",
)
  .argument("<name>", "the operator")
  .action((name: string) =>
    withStore(remove, async ({ db }) => {
      const { deleteOperator } = await loadConsole();
      if (!(await deleteOperator(db.sql, name))) return fail(`There is no operator "${name}".`);
      await print(`Removed ${name}.`);
    }),
  );

const list = command("list", "list the operators", "operator list")
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withReader(list, async (store) =>
      printList(store, await (await loadConsole()).listOperators(store.db.sql), {
        json,
        empty: 'There are no operators. Add one with "worthit operator add NAME".',
        columns: {
          name: (row) => row.name,
          role: (row) => [row.role, ...row.also].join(", "),
          ...(store.rules.tenants && {
            tenants: (row: { tenants: string[] | null }) => row.tenants?.join(", ") ?? "all",
          }),
          token: (row) => (row.hasToken ? "yes" : ""),
          added: (row) => timeIn(store.rules.timeZone, row.addedAt.toISOString()),
        },
      }),
    ),
  );

const token = command(
  "token",
  "print a new API token for an operator, and end their last",
  "operator token NAME",
)
  .argument("<name>", "the operator whom the token acts as")
  .addOption(tenantsOption("limit the token to these of the operator's tenants"))
  .action((name: string, { tenant: tenants }: { tenant?: string[] }) =>
    withStore(token, async (store) => {
      const { issue } = await loadConsole();
      if (tenants) requireTenants(store);
      await print(await issue(store, "token", name, tenants));
      complain(`This token acts as ${name}, and is shown only now.`);
    }),
  );

export const operator = command(
  "operator",
  "manage the console's operators",
  "operator add NAME --role admin",
)
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();
for (const verb of [add, remove, list, token]) operator.addCommand(verb.copyInheritedSettings(operator));
