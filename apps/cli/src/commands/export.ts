import { countPersonalData, exportOf, findPersonalData } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import { withSystem } from "../context.ts";
import { command } from "../options.ts";
import { complain } from "../print/output.ts";
import { STANDARD_OUTPUT, tallyLines, writeCopy } from "../print/personal-data.ts";

export const exportSubject = command(
  "export",
  "write a person's copy of what is kept about them, as JSON",
  "export member-17 member-17.json",
)
  .argument("<subject>", "whom the events were about")
  .argument("[file]", "a new file; without one, standard output")
  .action((subject: string, target: string = STANDARD_OUTPUT) => {
    if (subject === "" || target === "") throw new ConfigError("The subject and the file cannot be empty.");
    return withSystem(
      exportSubject,
      async (system) => {
        const found = await findPersonalData(system, subject);
        await writeCopy(target, exportOf(system, found));
        const { cases, rejectedEvents, streamEvents, records } = countPersonalData(found);
        for (const line of tallyLines("Copied", subject, { cases, rejectedEvents, streamEvents, records }))
          complain(line);
      },
      true,
    );
  });
