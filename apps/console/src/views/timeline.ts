import type { Answers } from "@worthit/engine";
import { resultsOf, type StepView } from "@worthit/engine/runtime";
import { describeWeighing, type Weighing as Figures } from "@worthit/ledger";
import { Stage, type Step, type TriageAnswer, type Weighing } from "../shapes/cases.ts";

/** The part of a paid step's detail that the timeline draws. */
interface Weighed {
  weighing?: Figures;
  nightWeighing?: Figures;
  deferred?: object;
}

/** A step of any kind, in the one shape that the page draws. */
export function timelineStep(step: StepView): Step {
  const [triage] = resultsOf([step], "triage").filter((result) => result.ok);
  const [note] = resultsOf([step], "note");
  const stage = Stage.safeParse(note?.trace).data;
  const weighings = weighingsOf(step.detail ?? {});
  // The sums go as figures, so that the page can say them in its own language.
  const sums = weighings.map(describeWeighing);
  return {
    ...step,
    why: step.why.filter((line) => !sums.some((sum) => line.includes(sum))),
    weighings,
    answers: triage ? answersOf(triage.answers) : [],
    uncalibrated: triage?.calibrated === false,
    checks: note?.checks ?? [],
    text: textOf(step) || null,
    value: resultsOf([step], "run")[0]?.value,
    stage,
    trace: stage ? undefined : note?.trace,
    decision: resultsOf([step], "human")[0] ?? null,
  };
}

function weighingsOf({ weighing, nightWeighing, deferred }: Weighed): (Figures & Weighing)[] {
  const all: (Figures & Weighing)[] = [];
  if (weighing)
    all.push({ ...weighing, verdict: weighing.worthIt ? (deferred ? "worth" : "now") : "deferred" });
  if (nightWeighing) all.push({ ...nightWeighing, verdict: nightWeighing.worthIt ? "tonight" : "never" });
  return all;
}

function answersOf(answers: Answers): TriageAnswer[] {
  return Object.entries(answers).map(([question, answer]) => {
    if (answer.type === "noul")
      return { question, answer: null, bars: [{ label: "yes", probability: answer.noul }] };
    const bars = Object.entries(answer.probabilities).map(([label, probability]) => ({ label, probability }));
    return { question, answer: answer.type === "choice" ? answer.choice : answer.score, bars };
  });
}

function textOf(step: StepView): string | undefined {
  const [answer] = resultsOf([step], "claude");
  if (answer?.ok) return answer.text;
  if (step.kind === "human" && step.detail && "title" in step.detail) return String(step.detail.title);
  return resultsOf([step], "reply")[0]?.text ?? resultsOf([step], "alert")[0]?.message;
}
