import { setFlagsFromString } from "node:v8";
import { ConfigError } from "@worthit/engine/runtime";
import { withBooks } from "../context.ts";
import { command, day, jsonOption } from "../options.ts";
import { print, printJson } from "../print/output.ts";
import { whatIfLines } from "../print/what-if.ts";

interface Options {
  set?: string[];
  from?: string;
  to?: string;
  json?: boolean;
}

export const whatif = command(
  "whatif",
  "replay history under another config, with no call and no effect",
  "whatif --set thresholds.template=0.9 --set 'budgets.expensive.day=1 USD'",
  "whatif --set models.answer=claude-sonnet-5 --from 2026-09-01 --to 2026-09-30",
)
  .option("--set <key=value...>", "a key of the config, and its new value")
  .option("--from <date>", "only cases that arrived on or after this local day", day)
  .option("--to <date>", "only cases that arrived on or before this local day", day)
  .addOption(jsonOption())
  .action(async ({ set = [], from, to, json }: Options) => {
    if (from && to && from > to) throw new ConfigError("--from is after --to.");
    // Replay keeps little and drops much. Left alone, V8 lets the heap grow to several times what is live.
    setFlagsFromString("--heap-growing-percent=30");
    // Loaded here, so that other commands start quickly.
    const [{ whatIf }, { changeOf }] = await Promise.all([
      import("@worthit/tuning"),
      import("../what-if-change.ts"),
    ]);
    await withBooks(whatif, async (books) => {
      const result = await whatIf(books, changeOf({ ...books.config, terms: books.terms }, set), {
        from,
        to,
      });
      await (json
        ? printJson({ set, from: from ?? null, to: to ?? null, ...result })
        : print(...whatIfLines(result, set)));
    });
  });
