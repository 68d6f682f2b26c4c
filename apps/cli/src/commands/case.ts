import { caseView } from "@worthit/engine/runtime";
import { withBooks } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { caseLines } from "../print/case.ts";
import { fail, print, printJson, SIMULATED_NOTICE } from "../print/output.ts";

export const showCase = command("case", "show one case, with every step and why", "case m-1")
  .argument("<id>", "the event's id")
  .addOption(jsonOption())
  .action((id: string, { json }: { json?: boolean }) =>
    withBooks(showCase, async (books) => {
      const view = await caseView(books, id);
      if (!view)
        return fail(
          `There is no case ${JSON.stringify(id)}. If it was sent, it has been erased, or is in "worthit rejected".`,
        );
      if (json) return printJson(view);
      await print(
        ...caseLines(view, books.terms.timeZone),
        ...(view.simulated ? ["", SIMULATED_NOTICE] : []),
      );
    }),
  );
