import type { CheckGroup } from "@worthit/cases";
import { checkOpenCases } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { clipped, counted, print, printJson } from "../print/output.ts";

export const check = command(
  "check",
  "say what the open cases would do under these flows; exits 1 on a fault",
  "check",
)
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withReader(check, async (store) => {
      const result = await checkOpenCases(store);
      const { ok, openCases, wouldFault, haveFault, groups } = result;
      if (!ok) process.exitCode = 1;
      if (json) return printJson(result);
      await print(
        ...groups.flatMap(groupLines),
        `${counted(openCases, "open case")}. ${ok ? "None" : wouldFault} would get a fault.` +
          (haveFault > 0 ? ` ${haveFault} with a fault in the inbox would keep it.` : ""),
      );
    }),
  );

function groupLines({
  type,
  cases,
  examples,
  fault,
  changes,
  next,
  keptAnswers,
  unreached,
}: CheckGroup): string[] {
  const listed = (names: string[]): string => clipped(names.map((name) => `"${name}"`).join(", "), 300);
  const lines = [
    fault ?? (next ? `Next step: "${next}".` : "Would end."),
    keptAnswers.length > 0 && `The question has changed, and the answer is kept: ${listed(keptAnswers)}.`,
    unreached.length > 0 && `In the journal, and not reached: ${listed(unreached)}.`,
    changes && `If this is what you changed, add it to the flow: changes: ${JSON.stringify(changes)}`,
  ];
  return [
    `${fault ? "FAULT" : "ok   "}  ${type}: ${counted(cases, "case")}, such as ${examples.join(", ")}`,
    ...lines.flatMap((line) => (line ? `       ${line}` : [])),
    "",
  ];
}
