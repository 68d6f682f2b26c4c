import { createInterface } from "node:readline/promises";
import {
  countPersonalData,
  eraseSubject,
  exportOf,
  findPersonalData,
  type PersonalDataCounts,
} from "@worthit/cases";
import { ConfigError, messageOf } from "@worthit/flow";
import { withSystem } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { complain, fail, print, printJson } from "../print/output.ts";
import { STANDARD_OUTPUT, tallyLines, writeCopy } from "../print/personal-data.ts";

interface Options {
  yes?: boolean;
  export?: string | true;
  json?: boolean;
}

export const erase = command(
  "erase",
  "remove a person's content for good; the books stay",
  "erase member-17 --export member-17.json",
  "erase member-17 --yes",
)
  .argument("<subject>", "whom the events were about")
  .option("--export [file]", "first write their copy as JSON, to a new file or to standard output")
  .option("--yes", "do not ask")
  .addOption(jsonOption())
  .action((subject: string, { yes, export: asked, json }: Options) => {
    const target = asked === true ? STANDARD_OUTPUT : asked;
    if (subject === "" || target === "") throw new ConfigError("The subject and the file cannot be empty.");
    return withSystem(erase, async (system) => {
      if (!yes && !(await agreesTo(subject, countPersonalData(await findPersonalData(system, subject)))))
        return fail("Nothing was erased.");

      const found = await findPersonalData(system, subject);
      if (target) {
        await writeCopy(target, exportOf(system, found)).catch((cause) => {
          throw new Error(`Nothing was erased, since the copy could not be written: ${messageOf(cause)}`, {
            cause,
          });
        });
      }
      await eraseSubject(system, found).catch((cause) => {
        throw new Error(`The erasure is not finished. Run it again: ${messageOf(cause)}`, { cause });
      });

      const tally = countPersonalData(found);
      const toOutput = target === STANDARD_OUTPUT;
      const lines = tallyLines("Erased", subject, tally);
      if (target && !toOutput) lines.push(`Their copy is in ${target}.`);
      if (toOutput) for (const line of lines) complain(line);
      else await (json ? printJson({ subject, ...tally }) : print(...lines));
    });
  });

async function agreesTo(subject: string, tally: PersonalDataCounts): Promise<boolean> {
  for (const line of tallyLines("To be erased", subject, tally)) complain(line);
  if (!process.stdin.isTTY)
    throw new ConfigError("Nothing was erased or exported. There is no terminal to ask on, so pass --yes.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("This cannot be undone. Erase? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
