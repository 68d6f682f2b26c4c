import { setFlagsFromString } from "node:v8";
import { ConfigError } from "@worthit/flow";
import { readable } from "@worthit/ledger";
import type { ChangedCase, Figures, WhatIf } from "@worthit/tuning";
import Big from "big.js";
import { withReader } from "../context.ts";
import { command, day, jsonOption } from "../options.ts";
import { counted, print, printJson, SIMULATED_NOTICE, tableOf } from "../print/output.ts";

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
    await withReader(whatif, async (store) => {
      const result = await whatIf(store, changeOf({ ...store.config, rules: store.rules }, set), {
        from,
        to,
      });
      await (json
        ? printJson({ set, from: from ?? null, to: to ?? null, ...result })
        : print(...whatIfLines(result, set)));
    });
  });

const MAX_LISTED = 20;

function whatIfLines(result: WhatIf, settings: string[]): string[] {
  const { cases, after, changed, notReplayed, calibrationUsd, simulated } = result;
  const unpriced = changed.filter(({ after }) => after.destination && !after.destination.pricedFrom).length;
  const notes = [
    after.estimatedUsd !== "0" && `$${after.estimatedUsd} of the cost after is an estimate.`,
    unpriced > 0 &&
      `${counted(unpriced, "case")} would reach a step that no case has taken yet, so the cost after is too low.`,
    calibrationUsd !== "0" &&
      `Both sides include $${calibrationUsd} spent on calibration, audits, trials and the doctor's calls.`,
    notReplayed.cases > 0 &&
      `${counted(notReplayed.cases, "case")} could not be replayed. Both sides have the recorded $${notReplayed.costUsd}:`,
    ...Object.entries(notReplayed.reasons).map(([why, count]) => `  ${counted(count, "case")}: ${why}`),
  ].filter((note) => note !== false);
  return [
    `${counted(cases, "case")}, with ${settings.join(", ") || "nothing changed"}`,
    "",
    ...figureLines(result),
    "",
    ...changedLines(changed),
    ...(notes.length > 0 ? ["", ...notes] : []),
    ...(simulated ? ["", SIMULATED_NOTICE] : []),
  ];
}

function figureLines({ before, after, currency, labelled }: WhatIf): string[] {
  const figures: Record<string, (side: Figures) => string | number> = {
    Template: ({ routes }) => routes.template,
    Model: ({ routes }) => routes.model,
    Human: ({ routes }) => routes.human,
    "No reply": ({ routes }) => routes.none,
    "Route not known": ({ routes }) => routes.open,
    "Of all those, deferred": ({ deferrals }) => deferrals,
    "Flagged for review": ({ reviews }) => reviews,
    [`Errors among ${labelled} labelled`]: ({ errors }) => errors,
    "Model cost, $": ({ costUsd }) => costUsd,
    [`Model cost, ${currency}`]: ({ cost }) => readable(cost, 3),
    "Operator minutes": ({ operatorMinutes }) => operatorMinutes,
    "Minutes saved": ({ savedMinutes }) => savedMinutes,
    [`Net, ${currency}`]: ({ net }) => net,
  };
  return tableOf(Object.entries(figures), {
    "": ([name]) => name,
    "before>": ([, of]) => of(before),
    "after>": ([, of]) => of(after),
    "change>": ([, of]) => {
      const change = new Big(of(after)).minus(of(before));
      return change.eq(0) ? "" : `${change.gt(0) ? "+" : ""}${change.toFixed()}`;
    },
  });
}

function changedLines(changed: ChangedCase[]): string[] {
  if (changed.length === 0) return ["No case would go another way."];
  const course = ({ route, deferred, review }: ChangedCase["before"]): string =>
    [route ?? "not known", deferred && "deferred", review && "review"].filter(Boolean).join(", ");
  const table = tableOf(changed.slice(0, MAX_LISTED), {
    case: ({ id }) => id,
    before: ({ before }) => course(before),
    after: ({ after }) => course(after),
    "new step": ({ after }) => after.destination?.step ?? null,
    "before $": ({ before }) => before.costUsd,
    "after $": ({ after }) => `${after.costUsd}${after.estimated ? " (estimate)" : ""}`,
  });
  const more = changed.length - MAX_LISTED;
  return [
    `${counted(changed.length, "case")} would go another way:`,
    ...table,
    ...(more > 0 ? [`and ${more} more, which --json lists.`] : []),
  ];
}
