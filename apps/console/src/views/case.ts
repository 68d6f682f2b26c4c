import {
  askOf,
  type CaseRow,
  type CaseView,
  caseFrom,
  caseView,
  inScope,
  type StepView,
  type Store,
  shownOf,
  type TenantScope,
  tenantField,
  whoHasTaken,
} from "@worthit/cases";
import { type Answers, notesOf, parseData, resultsOf } from "@worthit/flow";
import { describeWeighing, type Weighing as Figures, type Sql } from "@worthit/ledger";
import { casesToLabel } from "@worthit/tuning";
import { z } from "zod";
import type { Sample } from "../shapes/calibration.ts";
import {
  type Case,
  Exhibit,
  type Inbox,
  Question,
  Stage,
  type Step,
  type TriageAnswer,
  type Weighing,
} from "../shapes/cases.ts";

const MAX_RAW_CHARS = 20_000;

function questionOf(step: string, detail: object | null, joined: CaseRow["joined"]): Question {
  return Question.parse({ ...shownOf(askOf({ detail }), joined), step });
}

export async function inboxOf(
  store: Store,
  page: { limit: number; offset: number },
  scope: TenantScope,
): Promise<Inbox> {
  const [{ rows, total }, taken] = await Promise.all([
    waitingPage(store.db.sql, page, scope),
    whoHasTaken(store),
  ]);
  const items = rows.map(
    ({ eventId, receivedAt, deadlineAt, waitingStep, detail, tenant, joined, ...row }) => ({
      ...row,
      ...tenantField(store.rules, tenant),
      id: eventId,
      receivedAt: receivedAt.toISOString(),
      deadline: deadlineAt.toISOString(),
      question: waitingStep && detail ? questionOf(waitingStep, detail, joined) : null,
      takenBy: taken.get(eventId)?.by ?? null,
    }),
  );
  return { items, total };
}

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
    exhibits: exhibitsOf(store, view),
    steps: view.steps.map(timelineStep),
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
      const exhibits = exhibitsOf(store, { type: request.type, data, findings, result: {} });
      return { ...request, findings, exhibits };
    }),
  );
  return { cases, more: requests.length > limit };
}

/** A flow with no exhibits, or with broken ones, still has its case shown: as the raw data. */
function exhibitsOf(
  { config, rules, log }: Store,
  { type, data, findings, result }: Pick<CaseView, "type" | "data" | "findings" | "result">,
): Exhibit[] {
  const flow = config.flows.get(type);
  try {
    const parsed = flow && parseData(flow, data);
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

type Listed =
  | "eventId"
  | "type"
  | "tenant"
  | "subject"
  | "urgency"
  | "receivedAt"
  | "deadlineAt"
  | "waitingStep"
  | "fault"
  | "joined";

interface WaitingRow extends Pick<CaseRow, Listed> {
  /** What the waiting step shows. Null for a fault. */
  detail: object | null;
}

/** A page of the inbox, most urgent first and then by deadline. It reads no event's data, which can be large. */
async function waitingPage(
  sql: Sql,
  { limit, offset }: { limit: number; offset: number },
  scope: TenantScope,
): Promise<{ rows: WaitingRow[]; total: number }> {
  const [rows, [{ total }]] = await Promise.all([
    sql<WaitingRow[]>`
      select event_id, type, tenant, urgency, received_at, deadline_at, waiting_step, fault, joined,
             (select name from worthit.subjects where id = c.subject_id) as subject,
             (select detail from worthit.steps
              where case_id = c.id and name = c.waiting_step and result is null limit 1) as detail
      from (
        select * from worthit.cases where state = 'waiting' and ${inScope(sql, scope)}
        order by urgency desc, deadline_at, id limit ${limit} offset ${offset}
      ) c order by urgency desc, deadline_at, id`,
    sql<
      [{ total: number }]
    >`select count(*) as total from worthit.cases where state = 'waiting' and ${inScope(sql, scope)}`,
  ]);
  return { rows: rows.map(caseFrom), total };
}
