import { reportOf, today } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, day, jsonOption } from "../options.ts";
import { print, printJson } from "../print/output.ts";
import { reportLines } from "../print/report.ts";

export const report = command("report", "show what a day cost and saved", "report --day 2026-09-30")
  .option("--day <date>", "a local day (default: today)", day)
  .addOption(jsonOption())
  .action((options: { day?: string; json?: boolean }) =>
    withReader(report, async (store) => {
      const figures = await reportOf(store, options.day ?? (await today(store)));
      await (options.json ? printJson(figures) : print(...reportLines(figures)));
    }),
  );
