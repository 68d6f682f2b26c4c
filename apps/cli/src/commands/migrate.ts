import { upgradeDatabase } from "@worthit/cases";
import { configOf, urlOf } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { counted, print, printJson } from "../print/output.ts";

export const migrate = command(
  "migrate",
  "bring the database up to this version, as any process does at start",
  "migrate",
)
  .addOption(jsonOption())
  .action(async ({ json }: { json?: boolean }) => {
    await configOf(migrate);
    const applied = await upgradeDatabase(urlOf("DATABASE_URL"));
    if (json) return printJson({ applied });
    await print(applied > 0 ? `Applied ${counted(applied, "migration")}.` : "The database is up to date.");
  });
