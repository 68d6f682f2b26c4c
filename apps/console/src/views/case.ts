import {
  type CaseRow,
  type CaseView,
  caseView,
  commentsOn,
  escapeText,
  noSuchCase,
  type StepView,
  type Store,
  type TenantScope,
  unescapeText,
} from "@worthit/cases";
import { type Answers, defaultsFrom, notesOf, parseData, resultsOf } from "@worthit/flow";
import { describeWeighing, type Weighing as Figures, type Sql } from "@worthit/ledger";
import { casesToLabel, labelsOn } from "@worthit/tuning";
import { z } from "zod";
import { Problem } from "../problem.ts";
import type { Sample } from "../shapes/calibration.ts";
import { type Case, Exhibit, Stage, type Step, type TriageAnswer, type Weighing } from "../shapes/cases.ts";
import { questionOf } from "./inbox.ts";
import { readViewers } from "./presence.ts";

const MAX_RAW_CHARS = 20_000;

export async function caseOf(store: Store, id: string): Promise<Case | undefined> {
  const view = await caseView(store, id, { prompts: true });
  if (!view) return undefined;
  const asks = view.state === "waiting" && !view.fault;
  const waiting = asks && view.steps.findLast(({ kind, result }) => kind === "human" && !result);
  return {
    ...view,
    question: waiting
      ? questionOf(waiting.name, waiting.detail, view.joined.length > 0 ? view.joined : null)
      : null,
    exhibits: await exhibitsOf(store, view),
    steps: view.steps.map(timelineStep),
    gates: (store.config.flows.get(view.type)?.gates ?? []).map(({ name, ask }) => ({ gate: name, ask })),
    ...(await aroundCase(store.db.sql, id)),
  };
}

/** What operators have added to a case, and its job. */
async function aroundCase(
  sql: Sql,
  eventId: string,
): Promise<Pick<Case, "comments" | "labels" | "takenBy" | "openBy" | "markedWrong" | "job">> {
  const [row] = await sql<
    (Pick<CaseRow, "id" | "queue" | "jobId"> & { takenBy: string | null; markedWrong: boolean })[]
  >`
    select id, queue, job_id, (select taken_by from worthit.taken_cases where case_id = id),
      exists (select from worthit.wrong_replies where case_id = id) as marked_wrong
    from worthit.cases where event_id = ${escapeText(eventId)}`;
  if (!row) throw new Problem("not_found", noSuchCase(eventId).message);
  const { id, queue, jobId, takenBy, markedWrong } = row;
  const [comments, labels, viewersOf] = await Promise.all([
    commentsOn(sql, id),
    labelsOn(sql, id),
    readViewers(sql),
  ]);
  const job = queue && jobId ? { queue, id: jobId } : null;
  return {
    comments,
    labels,
    takenBy: takenBy && unescapeText(takenBy),
    openBy: viewersOf(id),
    markedWrong,
    job,
  };
}

/** Only what was found before triage is shown, since knowing what was decided would sway the label. */
export async function sampleOf(store: Store, limit: number, scope: TenantScope): Promise<Sample> {
  const requests = await casesToLabel(store, limit + 1, scope);
  const cases = await Promise.all(
    requests.slice(0, limit).map(async ({ data, ...request }) => {
      const steps = (await caseView(store, request.id))?.steps ?? [];
      const { findings } = notesOf(
        steps.slice(
          0,
          steps.findIndex(({ kind }) => kind === "triage"),
        ),
      );
      const exhibits = await exhibitsOf(store, {
        id: request.id,
        type: request.type,
        data,
        findings,
        result: {},
      });
      return { ...request, findings, exhibits };
    }),
  );
  return { cases, more: requests.length > limit };
}

/** A flow with no exhibits, or with broken ones, still has its case shown: as the raw data. */
async function exhibitsOf(
  { config, db, rules, log }: Store,
  { id, type, data, findings, result }: Pick<CaseView, "id" | "type" | "data" | "findings" | "result">,
): Promise<Exhibit[]> {
  const flow = config.flows.get(type);
  const [row] = await db.sql<
    Pick<CaseRow, "defaults">[]
  >`select defaults from worthit.cases where event_id = ${escapeText(id)}`;
  try {
    const parsed = flow && parseData(flow, data, defaultsFrom(row?.defaults ?? null));
    if (flow?.exhibits && parsed?.success)
      return z
        .array(Exhibit)
        .parse(flow.exhibits(parsed.data, { findings, result, timeZone: rules.timeZone }));
  } catch (error) {
    log.warn({ type, err: error }, "A flow's exhibits could not be made");
  }
  const raw = JSON.stringify(data ?? null, null, 2);
  const text = raw.length > MAX_RAW_CHARS ? `${raw.slice(0, MAX_RAW_CHARS)}…` : raw;
  return [{ kind: "text", title: { en: "The event's data", ro: "Datele evenimentului" }, text }];
}

/** The part of a paid step's detail that the timeline draws. */
interface Weighed {
  weighing?: Figures;
  nightWeighing?: Figures;
  deferred?: object;
}

/** A step of any kind, in the one shape that the page draws. */
function timelineStep(step: StepView): Step {
  const [triage] = resultsOf([step], "triage").filter((result) => result.ok);
  const [note] = resultsOf([step], "note");
  const stage = Stage.safeParse(note?.trace).data;
  const weighings = weighingsOf(step.detail ?? {});
  // The sums go as figures, so that the page can say them in its own language.
  const sums = weighings.map(describeWeighing);
  const [waited] = resultsOf([step], "waitFor");
  const isWait = step.kind === "sleep" || step.kind === "waitFor" || step.kind === "each";
  return {
    ...step,
    request: step.request && { ...step.request },
    wait: isWait ? { ...step.detail, timedOut: waited?.ok === false } : undefined,
    why: isWait ? [] : step.why.filter((line) => !sums.some((sum) => line.includes(sum))),
    weighings,
    answers: triage ? answersOf(triage.answers) : [],
    uncalibrated: triage?.calibrated === false,
    checks: note?.checks ?? [],
    text: textOf(step) || null,
    automatic: resultsOf([step], "reply").map(({ automatic }) => automatic !== false)[0],
    value: waited?.ok ? waited.value : resultsOf([step], "run")[0]?.value,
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
