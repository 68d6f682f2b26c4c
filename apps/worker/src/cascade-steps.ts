import type { Config, NewCase } from "@worthit/cases";
import { auditCase } from "@worthit/cases";
import type { CascadeChoice, CascadeStep, Comparison, SampleRef, StepPosition } from "@worthit/flow";
import { plainChoice, type Suspension } from "@worthit/flow";
import { isVersionOf, modelOf, requireModel } from "@worthit/providers";
import type { RunStop } from "./case-run.ts";
import { type CaseRun, FENCED } from "./case-run.ts";

function auditOf(run: CaseRun, { step, strong, request, cheap }: CascadeStep, sample: SampleRef): NewCase {
  const { system } = run.worker;
  const other = { text: cheap?.text ?? "", toolCalls: [] };
  return auditCase(system, run.case.id, {
    of: `${run.case.type}/${step}`,
    request,
    model: modelOf(system.config, strong) ?? strong,
    other,
    judge: null,
    sample,
  });
}

/** A chat model may be the triage model itself. Only one that answers in the triage model's place is a stand-in. */
function isStandIn(config: Config, { model, calibrated }: NonNullable<CascadeStep["cheap"]>): boolean {
  const { triage, triageFallback } = config.models;
  if (requireModel(config, triage).provider.kind === "triage") return !calibrated;
  return triageFallback !== null && triageFallback !== triage && model.startsWith(triageFallback);
}

export async function classifyStep(
  run: CaseRun,
  at: StepPosition,
  cascade: CascadeStep,
): Promise<CascadeChoice | Suspension<RunStop>> {
  const { worker, case: row } = run;
  const { config } = worker.system;
  const { step, question, agreement, strong, cheap } = cascade;
  if (!cheap || isStandIn(config, cheap)) {
    const result: CascadeChoice = {
      ...plainChoice(cascade, "strong"),
      why: cheap ? "stand_in" : "no_answer",
    };
    run.record(run.writeOf(at, { result }));
    return result;
  }

  const strongModel = requireModel(config, modelOf(config, strong) ?? strong).model;
  const result =
    (await run.flush()) &&
    (await run.inWorthit(
      worker.choose({
        key: { flow: row.type, step, question, cheapModel: cheap.model, strongModel, agreement },
        caseRowId: row.id,
        confidence: cheap.confidence,
        auditOf: (sample) => auditOf(run, cascade, sample),
        epoch: row.epoch,
        step: run.writeOf(at, {}),
      }),
    ));
  if (!result) return FENCED;
  run.took({ kind: "classify", result });
  return result;
}

export async function sampleStep(
  run: CaseRun,
  at: StepPosition,
  cascade: CascadeStep,
  sample: SampleRef,
  { agrees, model }: Comparison,
): Promise<Comparison | Suspension<RunStop>> {
  const { worker, case: row } = run;
  const retry = {
    ...sample,
    confidence: cascade.cheap?.confidence ?? 0,
    caseRowId: row.id,
    audit: auditOf(run, cascade, sample),
  };
  const version = isVersionOf(model, modelOf(worker.system.config, cascade.strong) ?? "") ? model : undefined;
  const step = run.writeOf(at, { result: { agrees } });
  if (!(await run.flush())) return FENCED;
  await run.inWorthit(
    worker.compare({ compared: { ...sample, agrees, model: version }, retry, epoch: row.epoch, step }),
  );
  run.took(step);
  return { agrees };
}
