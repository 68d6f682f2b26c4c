import { type CaseView, caseView, type LedgerView, type StepView } from "@worthit/cases";
import type { ChatMessage } from "@worthit/flow";
import { resultsOf } from "@worthit/flow";
import { z } from "zod";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { clipped, fail, indented, print, printJson, SIMULATED_NOTICE, timeIn } from "../print/output.ts";
import { fieldsOf, historyLines, labelled, type Stage, stageHeading, stagesOf } from "../print/trace.ts";

export const showCase = command("case", "show one case, with every step and why", "case m-1")
  .argument("<id>", "the event's id")
  .option("--prompts", "also show what each paid step sent, and its whole answer")
  .addOption(jsonOption())
  .action((id: string, { json, prompts }: { json?: boolean; prompts?: boolean }) =>
    withReader(showCase, async (store) => {
      const view = await caseView(store, id, { prompts });
      if (!view)
        return fail(
          `There is no case ${JSON.stringify(id)}. If it was sent, it has been erased, or is in "worthit rejected".`,
        );
      if (json) return printJson(view);
      await print(
        ...caseLines(view, store.rules.timeZone),
        ...(view.simulated ? ["", SIMULATED_NOTICE] : []),
      );
    }),
  );

function caseLines(view: CaseView, zone: string): string[] {
  const state = [
    view.cancelled ? "cancelled" : view.state,
    view.waitingFor && `(${view.waitingFor})`,
    view.route && `· route ${view.route}`,
    view.tenant && `· tenant ${view.tenant}`,
    view.tag && `· tag ${view.tag}`,
    view.parentId && `· child of ${view.parentId}`,
  ];
  return [
    `Case ${view.id} · ${view.type}${view.subject === null ? "" : ` · ${view.subject}`}`,
    `${state.filter(Boolean).join(" ")} · cost $${view.costUsd}${view.review ? " · flagged for review" : ""}`,
    `Received ${timeIn(zone, view.receivedAt)}, deadline ${timeIn(zone, view.deadline)}, urgency ${view.urgency}`,
    view.erasedAt
      ? `Erased ${timeIn(zone, view.erasedAt)}. Only its rows in the ledger are left.`
      : `Data: ${clipped(JSON.stringify(view.data), 400)}`,
    ...view.files.map(({ name, mediaType, bytes }) => `File: ${name} (${mediaType}, ${bytes} bytes)`),
    ...(view.fault ? [`Fault${view.faultCause ? ` (cause ${view.faultCause})` : ""}: ${view.fault}`] : []),
    ...sectionsOf(view).flatMap(([heading, ...body], index) => [
      "",
      `${index + 1}. ${heading}`,
      ...body.flatMap((line) => indented(line, "   ")),
    ]),
    ...(view.findings.length > 0
      ? ["", "Findings:", ...view.findings.map(({ code, message }) => `   ${code}: ${message}`)]
      : []),
    ...(Object.keys(view.result).length > 0 ? ["", `Result: ${JSON.stringify(view.result)}`] : []),
  ];
}

/** A heading and its lines for each step. A finished stage stands for the turns and tool runs inside it. */
function sectionsOf(view: CaseView): string[][] {
  const stages = stagesOf(view);
  return view.steps.flatMap((step) => {
    const stage = stages.find(({ note }) => note === step);
    if (stage) return [stageSection(stage)];
    if (isFolded(step) && step.request === undefined && stages.some(({ steps }) => steps.includes(step)))
      return [];
    const heading = `${step.name} (${step.kind})${step.finishedAt ? "" : view.state === "done" ? ", not finished" : ", waiting"}`;
    return [[heading, ...step.why, ...step.calls.map(describeCall), ...requestLines(step), ...bodyOf(step)]];
  });
}

const isFolded = ({ kind }: StepView): boolean => kind === "claude" || kind === "run";

function stageSection(stage: Stage): string[] {
  const turns = stage.steps.filter(({ kind }) => kind === "claude");
  return [
    stageHeading(stage),
    ...historyLines(stage),
    ...(stage.payload ? labelled("payload", fieldsOf(stage.payload).join(", ")) : []),
    ...turns.flatMap(({ name, why, calls }) =>
      [...why, ...calls.map(describeCall)].flatMap((line, index) =>
        labelled(index === 0 ? name.slice(stage.note.name.lastIndexOf("/") + 1) : "", line),
      ),
    ),
    ...stage.note.why,
  ];
}

function describeCall({ model, kind, batch, inputTokens, outputTokens, costUsd }: LedgerView): string {
  const tokens = kind === "presumed" ? "no bill came, so presumed" : `${inputTokens} in, ${outputTokens} out`;
  return `${kind === "correction" ? "Correction: " : ""}${model}${batch ? " in a batch" : ""}, ${tokens}: $${costUsd}`;
}

function requestLines({ request }: StepView): string[] {
  if (request === undefined) return [];
  if (request === null) return ["What it sent was not kept."];
  const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  const parts = Object.entries(request).flatMap(([field, value]) =>
    field === "messages" ? value.map(({ role, content }: ChatMessage) => [role, content]) : [[field, value]],
  );
  return [
    "Sent:",
    ...parts.flatMap(([label, value]) => indented(`${label}: ${asText(value)}`, "  ")),
    "Got back:",
  ];
}

const Asked = z.object({ title: z.string(), proposal: z.record(z.string(), z.unknown()).nullish() });

function bodyOf(step: StepView): string[] {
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
      !answer.ok
        ? []
        : step.request !== undefined
          ? [answer.text, ...answer.toolCalls.map((call) => JSON.stringify(call))]
          : answer.text
            ? clipped(answer.text, 400)
            : [],
    ),
    ...(asked
      ? [asked.title, ...(asked.proposal ? [`Proposal: ${JSON.stringify(asked.proposal)}`] : [])]
      : []),
    ...resultsOf(steps, "human").flatMap(
      ({ approved, by, at, edited, timedOut, approvedBy = [by], values, proposal }) => [
        timedOut
          ? `Timed out at ${at}`
          : `${approved ? `Approved by ${approvedBy.join(" and ")}` : `Rejected by ${by}`} at ${at}${edited ? ", with an edit" : ""}`,
        ...(approved && proposal?.amount && proposal.amount !== asked?.proposal?.amount
          ? [`Approved amount: ${proposal.amount} ${proposal.currency}`]
          : []),
        ...(values ? [`Values: ${JSON.stringify(values)}`] : []),
      ],
    ),
    ...resultsOf(steps, "waitFor").flatMap((waited) =>
      waited.ok && waited.value !== undefined ? clipped(JSON.stringify(waited.value), 200) : [],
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
      ...(trace ? [JSON.stringify(trace)] : []),
    ]),
  ];
}
