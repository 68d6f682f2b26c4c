import { type CaseView, type LedgerView, resultsOf } from "@worthit/engine/runtime";
import { plain } from "@worthit/ledger";
import Big from "big.js";
import { counted, timeIn } from "./output.ts";
import { tableOf } from "./table.ts";
import { fieldsOf, historyLines, labelled, stageHeading, stagesOf } from "./trace.ts";

export interface PlayedCase {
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
    return `${name} ${sumOf(calls, "inputTokens")}${name === "jev" ? "" : `/${sumOf(calls, "outputTokens")}`}`;
  });
  return uses.join(" + ") || "no model";
}

function routeOf({ view, rows }: PlayedCase): string {
  const alerts = resultsOf(view.steps, "alert").map(({ code }) => code);
  const verdicts = resultsOf(view.steps, "human").map(({ approved }) => (approved ? "approved" : "rejected"));
  const night = rows.some(({ queue, kind }) => queue === "nightly" && kind !== "outcome");
  const notes = [...alerts, ...(night ? ["night"] : []), ...verdicts, ...(view.review ? ["review"] : [])];
  return `${view.route ?? view.state}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

export function dayLines(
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

export function pipelineLines({ view, rows }: PlayedCase): string[] {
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
