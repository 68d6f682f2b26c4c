import { randomUUID } from "node:crypto";
import { caseView, openIntake, SIGNAL, tenantOfCase } from "@worthit/cases";
import { withSystem } from "../context.ts";
import { command, jsonOption, jsonValue, type ListOptions, scopeOf, tenantOption } from "../options.ts";
import { complain, fail, print, printJson } from "../print/output.ts";

export const signal = command("signal", "send a signal to a case", `signal d-1 paid '{"amount":"120.00"}'`)
  .argument("<id>", "the id of the case's event")
  .argument("<name>", "the signal's name")
  .argument("[value]", "its value, as JSON", jsonValue)
  .option("--id <id>", "an id for the signal itself, so that sending it again does nothing")
  .addOption(tenantOption("the tenant of a case that does not exist yet"))
  .addOption(jsonOption())
  .action(
    (
      caseId: string,
      name: string,
      value: unknown,
      { id = randomUUID(), tenant, json }: ListOptions & { id?: string },
    ) =>
      withSystem(signal, async (system) => {
        const { state } = (await caseView(system, caseId)) ?? {};
        const receipt = await openIntake(system)({
          event: {
            id,
            tenant: scopeOf(system, tenant)?.[0] ?? (await tenantOfCase(system.db.sql, caseId)),
            type: SIGNAL,
            data: { caseId, name, value },
          },
        });
        if (json) await printJson(receipt);
        if (receipt.status === "rejected") return fail(receipt.reason);
        if (json) return;
        if (!state) complain("There is no such case yet. The signal is kept for 30 days.");
        if (state === "done" && receipt.status === "accepted")
          complain("That case has ended, so no step will take the signal.");
        await print(
          `${caseId}: the signal "${name}" ${receipt.status === "accepted" ? "is stored" : "was sent before"}.`,
        );
      }),
  );
