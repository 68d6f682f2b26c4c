import { setTimeout as sleep } from "node:timers/promises";
import type { TagProgress } from "@worthit/cases";
import { progressOf } from "@worthit/cases";
import { readable } from "@worthit/ledger";
import { withReader } from "../context.ts";
import { command, jsonOption, type ListOptions, scopeOf, tenantOption } from "../options.ts";
import { barOf, fail, print, printJson, progressBar, SIMULATED_NOTICE } from "../print/output.ts";

export const progress = command(
  "progress",
  "show how far the cases with a tag have come, and their cost",
  "progress march",
  "progress march --wait",
)
  .argument("<tag>", "the events' tag")
  .option("--wait", "keep the bar moving until no case is running")
  .addOption(tenantOption())
  .addOption(jsonOption())
  .action((tag: string, { wait, tenant, json }: ListOptions & { wait?: boolean }) =>
    withReader(progress, async (store) => {
      let now = await progressOf(store, tag, scopeOf(store, tenant));
      if (now.cases === 0) return failForTag(tag);
      if (wait) {
        const bar = progressBar(now.cases);
        for (; now.states.active > 0; now = await progressOf(store, tag, scopeOf(store, tenant))) {
          bar.show(now.states.done, now.cases);
          await sleep(1000);
        }
        bar.end();
      }
      await (json ? printJson(now) : print(...progressLines(now)));
    }),
  );

export const failForTag = (tag: string): void => fail(`No case has the tag ${JSON.stringify(tag)}.`);

function progressLines({
  tag,
  cases,
  states,
  faults,
  cancelled,
  costUsd,
  expectedUsd,
  simulated,
}: TagProgress): string[] {
  const counts = {
    done: states.done - cancelled,
    cancelled,
    running: states.active,
    "waiting for the night": states.deferred,
    sleeping: states.sleeping,
    "with a person": states.waiting - faults,
    "with a fault": faults,
  };
  const expected =
    expectedUsd === null
      ? "No case has finished yet to tell the whole cost by."
      : `About $${readable(expectedUsd)} is expected in all.`;
  return [
    `${tag}  ${barOf(states.done, cases)}`,
    Object.entries(counts)
      .flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []))
      .join(", "),
    `Cost so far: $${readable(costUsd)}.${states.done < cases ? ` ${expected}` : ""}`,
    ...(simulated ? [SIMULATED_NOTICE] : []),
  ];
}
