import type { CascadeChoice, FileRef } from "@worthit/flow";
import {
  type CaseState,
  inLanguage,
  type Notes,
  notesOf,
  type ReplyOptions,
  type Route,
  resultsOf,
  type StepKind,
} from "@worthit/flow";
import { type DeferralReason, describeWeighing, ledger, plain } from "@worthit/ledger";
import Big from "big.js";
import {
  and,
  asc,
  desc,
  eq,
  getTableColumns,
  gt,
  gte,
  inArray,
  lt,
  notInArray,
  type SQL,
  sql,
} from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { languageOf } from "../config.ts";
import type { ShownAsk } from "../decisions/ask.ts";
import { askOf, shownOf } from "../decisions/ask.ts";
import { withJoined } from "../decisions/join.ts";
import { clippedTag } from "../intake/parse-event.ts";
import type { TaskDetail, WaitDetail } from "../journal.ts";
import { FOLLOW_UP, type PaidDetail, readJournals, type StepRow } from "../journal.ts";
import type { CaseRow } from "../lifecycle.ts";
import { OWN_TYPES } from "../lifecycle.ts";
import { takePage } from "../postgres/group-commit.ts";
import { inPages, PAGE } from "../postgres/pages.ts";
import { cases, steps, subjects } from "../postgres/schema/cases.ts";
import { escapeText, unescapeText } from "../postgres/schema/columns.ts";
import { deferrals } from "../postgres/schema/night.ts";
import { readRequests, requestKey } from "../prompts.ts";
import { providerOfCircuit } from "../spending/provider-health.ts";
import { isSimulated, type Store } from "../store.ts";
import { casesInScope, type TenantScope, tenantField } from "../tenants/scope.ts";
import { type LedgerView, ledgerViews } from "./ledger.ts";

export interface CaseSummary {
  id: string;
  type: string;
  subject: string | null;
  tenant?: string;
  state: CaseState;
  route: Route | null;
  review: boolean;
  reply: string | null;
  costUsd: string;
  urgency: number;
  receivedAt: string;
  deadline: string;
  queue: string | null;
  /**
   * Why it is deferred, what it sleeps on, or what it is parked on: "budget", a provider, room for its "flow"
   * or its paused "tenant".
   */
  waitingFor: DeferralReason | CaseRow["parkedOn"] | "time" | "signal" | "children";
  fault: string | null;
  /** The same for all faults that one flow has at one place. */
  faultCause: string | null;
  tag: string | null;
  /** The case whose `step.each` opened this one. */
  parentId: string | null;
  cancelled: boolean;
  /** When a sleeping case wakes at the latest, or when a waiting one's approval times out. */
  dueAt: string | null;
  erasedAt: string | null;
  simulated: boolean;
}

export interface StepView {
  name: string;
  kind: StepKind;
  startedAt: string;
  finishedAt: string | null;
  /** In words, from the figures in `detail` and `result`. */
  why: string[];
  detail: object | null;
  result: object | null;
  /** What a paid step sent, where that was asked for. Null if it was not kept. */
  request?: object | null;
  costUsd: string;
  calls: LedgerView[];
}

export interface CaseView extends CaseSummary, Notes {
  data: unknown;
  files: FileRef[];
  /** The later cases whose texts its inbox item shows. */
  joined: NonNullable<CaseRow["joined"]>;
  steps: StepView[];
}

/** An item for a fault has no `step`, and none of the options of a human step. */
export interface InboxItem extends CaseSummary, Notes, Partial<Omit<ShownAsk, "shown">> {
  title: string;
  step: string | null;
  shown: string | null;
  data: unknown;
}

function summaryOf(store: Store, row: CaseListing): CaseSummary {
  const { eventId, type, subject, state, route, review, urgency, queue, fault } = row;
  return {
    id: eventId,
    type,
    subject,
    ...tenantField(store.rules, row.tenant),
    state,
    route,
    review,
    reply: row.reply ?? row.lastReply?.text ?? null,
    costUsd: plain(row.costUsd),
    urgency,
    receivedAt: row.receivedAt.toISOString(),
    deadline: row.deadlineAt.toISOString(),
    queue,
    waitingFor:
      state === "sleeping"
        ? sleepsOn(row)
        : (row.deferredFor ?? (row.parkedOn && providerOfCircuit(row.parkedOn))),
    fault,
    faultCause: fault && row.faultCause,
    tag: row.tag,
    parentId: row.parentEventId && unescapeText(row.parentEventId),
    cancelled: row.cutShort === "cancelled",
    dueAt: row.dueAt?.toISOString() ?? null,
    erasedAt: row.erasedAt?.toISOString() ?? null,
    simulated: isSimulated(store),
  };
}

const sleepsOn = ({ awaitsChildren, awaitedSignal }: CaseListing): CaseSummary["waitingFor"] =>
  awaitsChildren ? "children" : awaitedSignal ? "signal" : "time";

export async function* caseSummaries(store: Store, filter: CaseFilter = {}): AsyncIterable<CaseSummary> {
  for await (const page of listCases(store.db.read, filter)) yield* page.map((row) => summaryOf(store, row));
}

export async function caseView(
  store: Store,
  eventId: string,
  { prompts = false } = {},
): Promise<CaseView | undefined> {
  const row = await findCase(store.db.read, eventId);
  if (!row) return undefined;
  const journal = await readJournals(store.db.sql, [row.id]);
  const requests = prompts ? await readRequests(store.db.sql, row.id) : null;
  const calls: LedgerView[] = [];
  for await (const entry of ledgerViews(store, { eventId })) if (entry.kind !== "outcome") calls.push(entry);

  const steps = journal.map((step) => {
    const own = calls.filter((call) => call.step === step.name);
    return {
      name: step.name,
      kind: step.kind,
      startedAt: step.startedAt.toISOString(),
      finishedAt: step.finishedAt?.toISOString() ?? null,
      why: [...whyOf(step), ...(step.questionChanged ? [QUESTION_CHANGED] : [])],
      ...(requests &&
        (step.kind === "triage" || step.kind === "claude") && {
          request: requests.get(requestKey(step)) ?? null,
        }),
      detail: step.detail,
      result: step.result,
      costUsd: plain(own.reduce((sum, call) => sum.plus(call.costUsd), new Big(0))),
      calls: own,
    };
  });
  return {
    ...summaryOf(store, row),
    ...notesOf(journal),
    data: row.data,
    files: row.files ?? [],
    joined: row.joined ?? [],
    steps,
  };
}

const QUESTION_CHANGED = "The question has changed since this answer, which is kept.";

function whyOfWait(step: StepRow): string[] {
  const { until, signal, flow, children }: WaitDetail = step.detail ?? {};
  if (step.kind === "sleep") return [`${step.result ? "Slept" : "Sleeps"} until ${until}.`];
  const [waited] = resultsOf([step], "waitFor");
  if (waited) return [waited.ok ? `The signal "${signal}" came.` : `No signal "${signal}" came by ${until}.`];
  if (step.kind === "waitFor") return [`Waits for the signal "${signal}"${until ? `, until ${until}` : ""}.`];
  const finished = resultsOf([step], "each")[0]?.children.filter(({ ok }) => ok).length;
  return [
    `Children of the ${flow} flow: ${children}${finished === undefined ? "" : `, of which ${finished} finished`}.`,
  ];
}

function describeChoice({ why, confidence, threshold, samples, sample, by }: CascadeChoice): string {
  const bar = `the threshold of ${threshold}, which rests on ${samples} samples`;
  const reason = {
    sure: `its confidence of ${confidence} reaches ${bar}`,
    unsure: `the cheap model's confidence of ${confidence} is under ${bar}`,
    no_threshold: `no threshold is certified yet, after ${samples} samples`,
    suspended: `audits are overdue, which suspends ${bar}`,
    stand_in: "a stand-in gave the cheap answer",
    no_answer: "the cheap model gave no answer",
  }[why];
  return `The ${by} model answers: ${reason}.${sample ? ` Drawn as a sample${by === "cheap" ? ", to be audited at night" : ""}.` : ""}`;
}

function whyOf(step: StepRow): string[] {
  if (step.kind === "classify") return resultsOf([step], "classify").map(describeChoice);
  if (step.kind === "sample")
    return resultsOf([step], "sample").map(({ agrees }) =>
      agrees === null
        ? "An audit will ask the strong model again."
        : `The two models ${agrees ? "agree" : "disagree"}.`,
    );
  if (step.kind === "sleep" || step.kind === "waitFor" || step.kind === "each") return whyOfWait(step);
  if (step.kind === "note") return resultsOf([step], "note").flatMap(({ why }) => why ?? []);
  if (step.kind === "run") {
    const { lastFailure }: TaskDetail = step.detail ?? {};
    return lastFailure ? [`An attempt failed (${lastFailure.reason}). ${lastFailure.message}`] : [];
  }
  if (step.kind !== "triage" && step.kind !== "claude" && step.kind !== "group") return [];
  const { weighing, nightWeighing, deferred, obstacle, appliedModel }: PaidDetail = step.detail ?? {};
  const [result] = resultsOf([step], step.kind);
  const lines = [
    appliedModel && `${appliedModel} answers in place of the step's own model, as applied by "worthit try".`,
    weighing?.worthIt && `${describeWeighing(weighing)}: ${deferred ? "worth it" : "run now"}`,
    deferred && `Deferred. ${deferred.message}`,
    nightWeighing?.worthIt && `At night: ${describeWeighing(nightWeighing)}: run`,
    obstacle && (!result || result.ok) && `Had to wait. ${obstacle.message}`,
    result && !result.ok && `No answer (${result.reason}). ${result.message}`,
  ];
  return lines.filter((line) => typeof line === "string");
}

const FAULT_TITLE = { en: "The flow could not go on", ro: "Fluxul nu a putut continua" };

const INBOX_PAGE = { cases: 200, bytes: 16 * 1024 * 1024 };

/** Most urgent first, then by deadline. */
export async function* inboxItems(store: Store, scope?: TenantScope): AsyncIterable<InboxItem> {
  const waiting = await listWaiting(store.db.read, scope);
  while (waiting.length > 0) {
    const page = takePage(waiting, INBOX_PAGE.cases, INBOX_PAGE.bytes, ({ dataBytes }) => dataBytes);
    const ids = page.map(({ id }) => id);
    const [journals, data] = await Promise.all([readJournals(store.db.sql, ids), dataOf(store.db.read, ids)]);
    yield* page.map((row) => {
      const journal = journals.filter(({ caseRowId }) => caseRowId === row.id);
      const step = journal.findLast(({ name, result }) => name === row.waitingStep && !result);
      const ask = step && shownOf(askOf(step), row.joined);
      const question = {
        title: inLanguage(FAULT_TITLE, languageOf(store.config)),
        ...(row.joined && { brief: withJoined(undefined, row.joined) }),
        ...ask,
        step: row.waitingStep,
        shown: ask?.shown ?? null,
      };
      return { ...summaryOf(store, row), ...question, ...notesOf(journal), data: data.get(row.id) };
    });
  }
}

type CaseListing = Omit<CaseRow, "data"> & {
  lastReply: ReplyOptions | null;
  costUsd: string;
  deferredFor: DeferralReason | null;
  parentEventId: string | null;
};

export interface CaseFilter {
  state?: CaseState;
  route?: Route;
  type?: string;
  subject?: string;
  review?: boolean;
  tag?: string;
  /** The id of the case whose children are wanted. */
  parent?: string;
  eventIds?: string[];
  scope?: TenantScope;
  /** The moments from which, and before which, they arrived. */
  arrived?: { from?: Date; to?: Date };
}

const { data: _, ...listed } = getTableColumns(cases);

function listing(db: PostgresJsDatabase, where: SQL | undefined, order: SQL[]) {
  const costUsd = sql<string>`(select coalesce(sum(cost_usd), 0) from ${ledger} l where l.case_id = ${cases.id})`;
  const parentEventId = sql<
    string | null
  >`(select event_id from ${cases} parent where parent.id = ${cases.parentId})`;
  const lastReply = sql<ReplyOptions | null>`(
    select result from ${steps} s where s.case_id = ${cases.id} and kind = 'reply' and name <> ${FOLLOW_UP}
    order by finished_at desc, position desc nulls last limit 1)`;
  return db
    .select({
      ...listed,
      lastReply,
      subject: subjects.name,
      costUsd,
      parentEventId,
      deferredFor: deferrals.reason,
    })
    .from(cases)
    .leftJoin(subjects, eq(subjects.id, cases.subjectId))
    .leftJoin(deferrals, eq(deferrals.caseRowId, cases.id))
    .where(where)
    .orderBy(...order);
}

export function casesMatching({
  state,
  route,
  type,
  subject,
  review,
  tag,
  parent,
  eventIds,
  scope,
  arrived = {},
}: CaseFilter): SQL | undefined {
  return and(
    state && eq(cases.state, state),
    route && eq(cases.route, route),
    type === undefined ? notInArray(cases.type, OWN_TYPES) : eq(cases.type, escapeText(type)),
    subject === undefined ? undefined : eq(subjects.name, subject),
    review === undefined ? undefined : eq(cases.review, review),
    tag === undefined ? undefined : eq(cases.tag, clippedTag(tag)),
    parent === undefined
      ? undefined
      : sql`${cases.parentId} = (select id from ${cases} parent where parent.event_id = ${escapeText(parent)})`,
    eventIds && inArray(cases.eventId, eventIds),
    casesInScope(scope),
    arrived.from && gte(cases.receivedAt, arrived.from),
    arrived.to && lt(cases.receivedAt, arrived.to),
  );
}

/** Lists them oldest first, a page at a time. */
function listCases(db: PostgresJsDatabase, filter: CaseFilter): AsyncIterable<CaseListing[]> {
  return inPages((afterId) =>
    listing(db, and(casesMatching(filter), gt(cases.id, afterId)), [asc(cases.id)]).limit(PAGE),
  );
}

/** The cases that wait for a person: most urgent first, then by deadline. */
async function listWaiting(db: PostgresJsDatabase, scope: TenantScope): Promise<CaseListing[]> {
  return listing(db, and(eq(cases.state, "waiting"), casesInScope(scope)), [
    desc(cases.urgency),
    asc(cases.deadlineAt),
    asc(cases.id),
  ]);
}

async function findCase(
  db: PostgresJsDatabase,
  eventId: string,
): Promise<(CaseListing & { data: unknown }) | undefined> {
  const [row] = await listing(db, eq(cases.eventId, eventId), []);
  return row && { ...row, data: (await dataOf(db, [row.id])).get(row.id) };
}

async function dataOf(db: PostgresJsDatabase, caseRowIds: number[]): Promise<Map<number, unknown>> {
  const rows = await db
    .select({ id: cases.id, data: cases.data })
    .from(cases)
    .where(inArray(cases.id, caseRowIds));
  return new Map(rows.map(({ id, data }) => [id, data]));
}
