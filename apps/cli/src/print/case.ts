import type { Json } from "@worthit/engine";
import { type CaseView, type LedgerView, resultsOf, type StepView } from "@worthit/engine/runtime";
import { plain } from "@worthit/ledger";
import Big from "big.js";
import { z } from "zod";
import { clipped, indented, timeIn } from "./output.ts";

export function caseLines(view: CaseView, zone: string): string[] {
  const state = [
    view.state,
    view.waitingFor && `(${view.waitingFor})`,
    view.route && `· route ${view.route}`,
  ];
  return [
    `Case ${view.id} · ${view.type}${view.subject === null ? "" : ` · ${view.subject}`}`,
    `${state.filter(Boolean).join(" ")} · cost $${view.costUsd}${view.review ? " · flagged for review" : ""}`,
    `Received ${timeIn(zone, view.receivedAt)}, deadline ${timeIn(zone, view.deadline)}, urgency ${view.urgency}`,
    `Data: ${clipped(JSON.stringify(view.data), 400)}`,
    ...(view.fault ? [`Fault: ${view.fault}`] : []),
    ...view.steps.flatMap((step, index) => [
      "",
      `${index + 1}. ${step.name} (${step.kind})${step.finishedAt ? "" : ", waiting"}`,
      ...[...step.why, ...step.calls.map(describeCall), ...bodyOf(step, view)].flatMap((line) =>
        indented(line, "   "),
      ),
    ]),
    ...(view.findings.length > 0
      ? ["", "Findings:", ...view.findings.map(({ code, message }) => `   ${code}: ${message}`)]
      : []),
    ...(Object.keys(view.result).length > 0 ? ["", `Result: ${JSON.stringify(view.result)}`] : []),
  ];
}

function describeCall({ model, kind, batch, inputTokens, outputTokens, costUsd }: LedgerView): string {
  const tokens = kind === "presumed" ? "no bill came, so presumed" : `${inputTokens} in, ${outputTokens} out`;
  return `${kind === "correction" ? "Correction: " : ""}${model}${batch ? " in a batch" : ""}, ${tokens}: $${costUsd}`;
}

const Asked = z.object({ title: z.string(), proposal: z.unknown().optional() });

function bodyOf(step: StepView, view: CaseView): string[] {
  const steps = [step];
  const asked = step.kind === "human" ? Asked.parse(step.detail) : undefined;
  return [
    ...resultsOf(steps, "triage").flatMap((triage) =>
      triage.ok
        ? Object.entries(triage.answers).map(([id, answer]) => {
            const figure =
              answer.type === "choice"
                ? `${answer.choice} (confidence ${answer.confidence})`
                : answer.type === "noul"
                  ? answer.noul
                  : answer.score;
            return `${id}: ${figure}${triage.calibrated ? "" : " (uncalibrated)"}`;
          })
        : [],
    ),
    ...resultsOf(steps, "claude").flatMap((answer) =>
      answer.ok && answer.text ? clipped(answer.text, 400) : [],
    ),
    ...(asked
      ? [asked.title, ...(asked.proposal ? [`Proposal: ${JSON.stringify(asked.proposal)}`] : [])]
      : []),
    ...resultsOf(steps, "human").map(
      ({ approved, by, at, edited }) =>
        `${approved ? "Approved" : "Rejected"} by ${by} at ${at}${edited ? ", with an edit" : ""}`,
    ),
    ...resultsOf(steps, "run").flatMap(({ value }) =>
      value === undefined ? [] : clipped(JSON.stringify(value), 200),
    ),
    ...resultsOf(steps, "reply").map(({ text }) => text),
    ...resultsOf(steps, "alert").map(({ code, message }) => `${code}: ${message}`),
    ...resultsOf(steps, "note").flatMap(({ checks = [], trace }) => [
      ...checks.map(
        ({ name, value, threshold }) => `${name} ${value} ${value >= threshold ? "≥" : "<"} ${threshold}`,
      ),
      ...(trace ? traceLines(trace, step, view) : []),
    ]),
  ];
}

const Trace = z.object({
  stage: z.string(),
  task: z.string(),
  history: z.array(z.looseObject({ role: z.string(), text: z.string().optional() })),
  payload: z.unknown().optional(),
});

/** A stage's steps share the name of its trace, up to the last slash. */
export function traceLines(trace: Json, { name }: StepView, { steps }: CaseView): string[] {
  const stage = Trace.safeParse(trace).data;
  if (!stage) return [JSON.stringify(trace)];
  const prefix = name.slice(0, name.lastIndexOf("/") + 1);
  const calls = steps.filter((step) => step.name.startsWith(prefix)).flatMap((step) => step.calls);
  const costUsd = plain(calls.reduce((sum, call) => sum.plus(call.costUsd), new Big(0)));
  return [
    `Stage ${stage.stage}: ${calls.length} model ${calls.length === 1 ? "call" : "calls"}, $${costUsd}`,
    ...stage.history.map(
      ({ role, text, ...rest }) =>
        `  ${role.replace("_", " ").padEnd(11)}  ${clipped(text ?? JSON.stringify(rest), 400)}`,
    ),
    ...(stage.payload === undefined ? [] : [`  payload      ${JSON.stringify(stage.payload)}`]),
  ];
}
