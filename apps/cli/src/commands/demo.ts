import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type CaseView,
  caseSummaries,
  caseView,
  type LedgerView,
  ledgerViews,
  reportOf,
  type Store,
  savingsOf,
  today,
} from "@worthit/cases";
import { resultsOf } from "@worthit/flow";
import { PRICE_TABLE, plain, priceOf } from "@worthit/ledger";
import { findConfig, loadConfig } from "@worthit/sdk/config";
import { DEMOS } from "@worthit/sdk/demo";
import Big from "big.js";
import { Argument } from "commander";
import { playDemo } from "../local/play-demo.ts";
import { playSavingsDemo, savingsDemoConfig, savingsDemoScript } from "../local/savings-demo.ts";
import { withStack } from "../local/stack.ts";
import { command, jsonOption } from "../options.ts";
import { counted, print, printJson, tableOf, timeIn } from "../print/output.ts";
import { reportLines } from "../print/report.ts";
import { savingsLines } from "../print/savings.ts";
import { fieldsOf, historyLines, labelled, stageHeading, stagesOf } from "../print/trace.ts";
import { stopSignal } from "../stop-signal.ts";

export const demo = command(
  "demo",
  "run a simulated day through the whole system, and print its ledger",
  "demo",
  "demo reservo",
  "demo savings",
)
  .addArgument(
    new Argument("[name]", "which demo").choices([...Object.keys(DEMOS), "savings"]).default("day"),
  )
  .addOption(jsonOption())
  .action(async (name: keyof typeof DEMOS | "savings", { json }: { json?: boolean }) => {
    const signal = stopSignal();
    if (name === "savings") return showSavings(signal, json);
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
            ...(name === "day" ? [...dayLines(cases, system.rules), ""] : cases.flatMap(pipelineLines)),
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

function showSavings(signal: AbortSignal, json?: boolean): Promise<void> {
  const options = {
    config: savingsDemoConfig(),
    configFile: undefined,
    live: false,
    script: savingsDemoScript,
    signal,
  };
  return withStack(options, async (stack) => {
    console.error(
      "A flow sorts tickets with step.classify, and nobody labels any. Both models are simulated.\n",
    );
    await playSavingsDemo(stack, signal, json ? async () => {} : print);
    const savings = await savingsOf(stack.system);
    await (json ? printJson(savings) : print("", ...savingsLines(savings)));
  });
}

async function playedCases(store: Store): Promise<PlayedCase[]> {
  const ledger: LedgerView[] = [];
  for await (const row of ledgerViews(store)) ledger.push(row);
  const cases: PlayedCase[] = [];
  for await (const { id } of caseSummaries(store)) {
    const view = await caseView(store, id);
    if (view) cases.push({ view, rows: ledger.filter(({ caseId }) => caseId === id) });
  }
  return cases;
}

interface PlayedCase {
  view: CaseView;
  rows: LedgerView[];
}

const sumOf = (
  rows: LedgerView[],
  figure: "cost" | "costUsd" | "savedMinutes" | "operatorMinutes" | "inputTokens" | "outputTokens",
): Big => rows.reduce((sum, row) => sum.plus(row[figure]), new Big(0));

function modelsOf(rows: LedgerView[]): string {
  const models = [...new Set(rows.flatMap(({ model }) => model ?? []))];
  const uses = models.map((model) => {
    const calls = rows.filter((row) => row.model === model);
    const name = model.replace(/^claude-/, "").replace(/-[\d.-]+$/, "");
    const output = priceOf(PRICE_TABLE, model)?.output === "0" ? "" : `/${sumOf(calls, "outputTokens")}`;
    return `${name} ${sumOf(calls, "inputTokens")}${output}`;
  });
  return uses.join(" + ") || "no model";
}

function routeOf({ view, rows }: PlayedCase): string {
  const alerts = resultsOf(view.steps, "alert").map(({ code }) => code);
  const decisions = resultsOf(view.steps, "human").map(({ approved }) =>
    approved ? "approved" : "rejected",
  );
  const night = rows.some(({ queue, kind }) => queue === "nightly" && kind !== "outcome");
  const notes = [...alerts, ...(night ? ["night"] : []), ...decisions, ...(view.review ? ["review"] : [])];
  return `${view.route ?? view.state}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

function dayLines(
  cases: PlayedCase[],
  { timeZone, currency }: { timeZone: string; currency: string },
): string[] {
  return tableOf(cases, {
    time: ({ view }) => timeIn(timeZone, view.receivedAt, "HH:mm:ss"),
    case: ({ view }) => view.id,
    type: ({ view }) => view.type,
    "model, tokens in/out": ({ rows }) => modelsOf(rows),
    [`cost ${currency}>`]: ({ rows }) => sumOf(rows, "cost").toFixed(5),
    route: routeOf,
    "min saved>": ({ rows }) => sumOf(rows, "savedMinutes").toNumber() || "",
    "min spent>": ({ rows }) => sumOf(rows, "operatorMinutes").toNumber() || "",
  });
}

function pipelineLines({ view, rows }: PlayedCase): string[] {
  const stages = stagesOf(view);
  const traces = stages.flatMap((stage, index) => {
    const before = fieldsOf(stages[index - 1]?.payload ?? Object(view.data));
    const added = fieldsOf(stage.payload ?? {}).filter((field) => !before.includes(field));
    const body = [
      // The task of composing only repeats the payload.
      ...historyLines(stage, stage.stage === "reply" ? 90 : undefined),
      ...(added.length > 0 ? labelled("payload +", added.join(", ")) : []),
    ];
    return ["", stageHeading(stage), ...body.map((line) => `  ${line}`)];
  });
  const calls = rows.filter(({ kind }) => kind !== "outcome");
  const tokens = `${sumOf(calls, "inputTokens")} tokens in and ${sumOf(calls, "outputTokens")} out`;
  return [
    `── ${view.id} ── ${fieldsOf(Object(view.data)).join(", ")}`,
    ...view.steps
      .filter(({ kind }) => kind === "group")
      .flatMap(({ why }) => why.map((line) => `Weighed once, as a whole: ${line}`)),
    ...traces,
    "",
    ...labelled("Reply", view.reply ?? "None was sent."),
    ...labelled("Result", fieldsOf(view.result).join(", ")),
    `Coordination cost $${plain(sumOf(calls, "costUsd"))}: ${counted(calls.length, "model call")}, ${tokens}.`,
    "",
  ];
}
