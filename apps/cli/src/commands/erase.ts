import { withSystem } from "../context.ts";
import { command, tenantOption } from "../options.ts";
import { type EraseOptions, eraseAsked, subjectOf, withEraseOptions } from "../personal-data.ts";

export const erase = withEraseOptions(
  command(
    "erase",
    "remove a person's content for good; the books stay",
    "erase member-17 --export member-17.json",
    "erase member-17 --yes",
  ),
)
  .argument("<subject>", "whom the events were about")
  .addOption(tenantOption("whose subject it is"))
  .action((subject: string, options: EraseOptions & { tenant?: string }) =>
    withSystem(erase, async (system) =>
      eraseAsked(system, await subjectOf(system, subject, options.tenant), options),
    ),
  );
