import type { Savings, StepSaving } from "@worthit/cases";
import { readable, toUsd } from "@worthit/ledger";
import type { TrialPlan, TrialResult } from "@worthit/tuning";
import { clipped, counted, SIMULATED_NOTICE, tableOf } from "./output.ts";

export const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

const dollars = (usd: string): string => `$${readable(usd, 3)}`.replace("$-", "-$");

const NOT_TRUTH =
  "Agreement with a strong model is not truth: where that model is wrong, so is the cheap one.";

export function savingsLines({ steps, batches, caching, basis, simulated }: Savings): string[] {
  return [
    ...(steps.length > 0
      ? steps.flatMap((step) => stepLines(step, basis))
      : ['No step has a cheaper model yet. Use step.classify, or run "worthit try".', ""]),
    `Batches saved ${dollars(batches.savedUsd)} on ${counted(batches.calls, "call")}, audits and trials aside; ${basis.batches}`,
    `Caching saved ${dollars(caching.savedUsd)} on ${counted(caching.calls, "call")}; ${basis.caching}`,
    ...(steps.length > 0 ? ["", NOT_TRUTH] : []),
    ...(simulated ? [SIMULATED_NOTICE] : []),
  ];
}

function stepLines(saving: StepSaving, basis: Savings["basis"]): string[] {
  const {
    flow,
    step,
    cheapModel,
    strongModel,
    cases,
    cheapAnswers,
    costUsd,
    auditUsd,
    strongAloneUsd,
    savedUsd,
    history,
    endedBecause,
  } = saving;
  const thresholds = history.map(({ threshold, cases }) => `${threshold ?? "none"} from case ${cases + 1}`);
  const shown =
    thresholds.length > 6 ? [...thresholds.slice(0, 3), "…", ...thresholds.slice(-2)] : thresholds;
  const share =
    Number(strongAloneUsd) > 0
      ? `, so it cost ${percent(Number(costUsd) / Number(strongAloneUsd))} of that`
      : "";
  const rows = {
    Guarantee: guaranteeOf(saving),
    Answered: `${cheapAnswers} of ${counted(cases, "case")} by ${cheapModel}`,
    Threshold: saving.kind === "classify" && shown.join(", "),
    "Taken back": endedBecause,
    Cost: `${dollars(costUsd)}, of which ${dollars(auditUsd)} for audits${saving.kind === "applied" ? " and trials" : ""}; ${basis.costUsd}`,
    "Without it": `${dollars(strongAloneUsd)}${share}; ${basis.strongAloneUsd}`,
    Saved: `${dollars(savedUsd)}; ${basis.strongAloneUsd}`,
  };
  return [
    `${flow}/${step}: ${cheapModel} in place of ${strongModel}`,
    ...Object.entries(rows).flatMap(([label, text]) => (text ? `  ${label.padEnd(12)}${text}` : [])),
    "",
  ];
}

function guaranteeOf({
  state,
  agreement,
  confidence,
  samples,
  losses,
  strongModel,
  judged,
}: StepSaving): string {
  return {
    sampling: `None yet, after ${counted(samples, "sample")}. ${strongModel} answers every case`,
    suspended: `Suspended, since audits are overdue. ${strongModel} answers every case`,
    ended: `None. ${strongModel} answers every case`,
    in_force: `At least ${percent(agreement)} of answers agree${judged ? " (model-judged)" : ""}, with ${percent(confidence)} confidence. ${losses} of ${counted(samples, "sample")} differ`,
  }[state];
}

export function planLine({ sample, models, expected, budget, id, strongModel }: TrialPlan): string {
  return (
    `${id ? "Going on with" : "Asking"} ${models.join(" and ")} ${id ? "on " : ""}${counted(sample.length, "prompt")} that ${strongModel} has answered. ` +
    `That should cost ${dollars(toUsd(expected))} in all, and at most ${dollars(toUsd(budget))}, under the nightly budget.`
  );
}

const DIFFERENCES_SHOWN = 8;

export function trialLines(result: TrialResult, applied: string | null): string[] {
  const { flow, step, strongModel, candidates, target, confidence, offer, spentUsd, monthlyCalls } = result;
  const table = tableOf(candidates, {
    candidate: ({ model }) => model,
    "agreed>": ({ agreed, samples }) => `${agreed}/${samples}`,
    "agreement>": ({ agreement }) => percent(agreement),
    "at least>": ({ bound }) => percent(bound),
    "cost ratio>": ({ costRatio }) => costRatio?.toPrecision(2) ?? "",
    "saves a month>": ({ monthSavingUsd }) => dollars(monthSavingUsd),
    "": ({ offered, bound, agreement, judged, unanswered }) =>
      [
        offered
          ? "offered"
          : bound >= target
            ? "refused: it saves nothing"
            : agreement > target
              ? "refused: too few samples to be sure"
              : "refused",
        judged > 0 && `${judged} model-judged`,
        unanswered > 0 && `${unanswered} unanswered`,
      ]
        .filter(Boolean)
        .join(", "),
  });
  const differences = candidates.flatMap(({ model, differing }) =>
    differing.length === 0
      ? []
      : [
          "",
          ...tableOf(differing.slice(0, DIFFERENCES_SHOWN), {
            case: ({ caseId }) => clipped(caseId, 20),
            asked: ({ asked }) => clipped(asked, 36),
            [strongModel]: ({ was }) => clipped(was, 36),
            [`${model} `]: ({ candidate }) => clipped(candidate, 36),
          }),
          ...(differing.length > DIFFERENCES_SHOWN
            ? [`and ${differing.length - DIFFERENCES_SHOWN} more, which --json lists whole.`]
            : []),
        ],
  );
  const verdict = applied
    ? `${applied} now answers ${flow}/${step}, and stays audited. "worthit try --undo" takes it back.`
    : offer
      ? `${offer} is offered. To use it, run the same command with --apply, which asks nothing again.`
      : "No candidate is offered.";
  return [
    `${flow}/${step} against ${strongModel}, at a target of ${percent(target)} with ${percent(confidence)} confidence`,
    "",
    ...table,
    ...differences,
    "",
    verdict,
    `The trial cost ${dollars(spentUsd)}. The month's saving is an estimate for the last 30 days' ${counted(monthlyCalls, "call")}, net of audits.`,
    NOT_TRUTH,
    ...(result.simulated ? [SIMULATED_NOTICE] : []),
  ];
}
