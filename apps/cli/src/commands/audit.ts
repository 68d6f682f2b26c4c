import { audit as auditBooks, isSimulated } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { counted, print, printJson, SIMULATED_NOTICE } from "../print/output.ts";

export const audit = command("audit", "check the books against the promises; exits 1 on a fault", "audit")
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withReader(audit, async (store) => {
      const checks = await auditBooks(store.db.read);
      const faults = checks.reduce((sum, check) => sum + check.faults, 0);
      const simulated = isSimulated(store);
      if (faults > 0) process.exitCode = 1;
      if (json) return printJson({ ok: faults === 0, simulated, checks });
      await print(
        ...checks.flatMap(({ claim, faults, examples }) => [
          `${faults > 0 ? "FAULT" : "ok   "}  ${claim}`,
          ...examples.map((line) => `         ${line}`),
        ]),
        "",
        faults > 0 ? `${counted(faults, "fault")}.` : "The books balance.",
        ...(simulated ? [SIMULATED_NOTICE] : []),
      );
    }),
  );
