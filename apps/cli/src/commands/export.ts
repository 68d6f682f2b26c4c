import { withSystem } from "../context.ts";
import { command, tenantOption } from "../options.ts";
import { exportTo, subjectOf } from "../personal-data.ts";

export const exportSubject = command(
  "export",
  "write a person's copy of what is kept about them, as JSON",
  "export member-17 member-17.json",
)
  .argument("<subject>", "whom the events were about")
  .argument("[file]", "a new file; without one, standard output")
  .addOption(tenantOption("whose subject it is"))
  .action((subject: string, target: string | undefined, { tenant }: { tenant?: string }) =>
    withSystem(
      exportSubject,
      async (system) => exportTo(system, await subjectOf(system, subject, tenant), target),
      true,
    ),
  );
