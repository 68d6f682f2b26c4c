import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type Books,
  caseSummaries,
  caseView,
  type LedgerView,
  ledgerViews,
  reportOf,
  today,
} from "@worthit/engine/runtime";
import { findConfig, loadConfig } from "@worthit/sdk/config";
import { DEMOS } from "@worthit/sdk/demo";
import { Argument } from "commander";
import { playDemo } from "../local/play-demo.ts";
import { withStack } from "../local/stack.ts";
import { command, jsonOption } from "../options.ts";
import { dayLines, type PlayedCase, pipelineLines } from "../print/demo.ts";
import { print, printJson } from "../print/output.ts";
import { reportLines } from "../print/report.ts";
import { stopSignal } from "../stop-signal.ts";

export const demo = command(
  "demo",
  "run a simulated day through the whole system, and print its ledger",
  "demo",
  "demo reservo",
)
  .addArgument(new Argument("[name]", "which demo").choices(Object.keys(DEMOS)).default("day"))
  .addOption(jsonOption())
  .action(async (name: keyof typeof DEMOS, { json }: { json?: boolean }) => {
    const signal = stopSignal();
    const scenario = DEMOS[name](new Date());
    // Only a config that is named is used: the demo is the same in any folder.
    const named: string | undefined = demo.optsWithGlobals().config;
    const folder = await mkdtemp(join(tmpdir(), "worthit-demo-"));
    const configFile = named ? findConfig(named) : join(folder, "config.json");
    try {
      await writeFile(join(folder, "config.json"), JSON.stringify(scenario.config));
      await withStack(
        { config: await loadConfig(configFile), configFile, live: false, signal },
        async (stack) => {
          console.error("Starting ingest and three workers, on simulated models…");
          await Promise.all([stack.start("ingest", "--port", "0"), stack.startWorkers()]);
          const { system } = stack;
          const day = await today(system);
          await Promise.race([playDemo(system, scenario, signal), stack.failure()]);

          const report = await reportOf(system, day);
          if (json) return printJson(report);
          const cases = await playedCases(system);
          await print(
            "",
            ...(name === "day" ? [...dayLines(cases, system.terms), ""] : cases.flatMap(pipelineLines)),
            ...reportLines(report),
          );
          if (report.routes.human > 0)
            await print("The decisions are a simulated operator's, and the night was started early.");
          await print("", 'To send events of your own, run "npx worthit dev".');
        },
      );
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });

async function playedCases(books: Books): Promise<PlayedCase[]> {
  const ledger: LedgerView[] = [];
  for await (const row of ledgerViews(books)) ledger.push(row);
  const cases: PlayedCase[] = [];
  for await (const { id } of caseSummaries(books)) {
    const view = await caseView(books, id);
    if (view) cases.push({ view, rows: ledger.filter(({ caseId }) => caseId === id) });
  }
  return cases;
}
