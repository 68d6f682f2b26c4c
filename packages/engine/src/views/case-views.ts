import { describeWeighing, plain } from "@worthit/ledger";
import {
  type CaseFilter,
  type CaseListing,
  type CaseState,
  type DeferralReason,
  dataOf,
  findCase,
  listCases,
  listWaiting,
  type Route,
  readJournals,
  type StepKind,
  type StepRow,
} from "@worthit/store";
import Big from "big.js";
import { type Books, isSimulated } from "../books.ts";
import { askOf } from "../decisions.ts";
import { fingerprintOf } from "../replay/journal.ts";
import { type Notes, notesOf, resultsOf } from "../replay/summary.ts";
import type { PaidDetail } from "../run/visit.ts";
import type { HumanOptions } from "../steps.ts";
import { type LedgerView, ledgerViews } from "./money-views.ts";

export interface CaseSummary {
  id: string;
  type: string;
  subject: string | null;
  state: CaseState;
  route: Route | null;
  review: boolean;
  reply: string | null;
  costUsd: string;
  urgency: number;
  receivedAt: string;
  deadline: string;
  queue: string | null;
  /** Why it is deferred, or what it is parked on: "budget" or a provider. */
  waitingFor: DeferralReason | "jev" | "claude" | null;
  fault: string | null;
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
  costUsd: string;
  calls: LedgerView[];
}

export interface CaseView extends CaseSummary, Notes {
  data: unknown;
  steps: StepView[];
}

/** A fault has no `step`, and none of a question's other fields. */
export interface InboxItem extends CaseSummary, Notes, Partial<HumanOptions> {
  title: string;
  step: string | null;
  shown: string | null;
  data: unknown;
}

function summaryOf(books: Books, row: CaseListing): CaseSummary {
  const { eventId, type, subject, state, route, review, reply, urgency, queue, fault } = row;
  return {
    id: eventId,
    type,
    subject,
    state,
    route,
    review,
    reply,
    costUsd: plain(row.costUsd),
    urgency,
    receivedAt: row.receivedAt.toISOString(),
    deadline: row.deadlineAt.toISOString(),
    queue,
    waitingFor: row.deferredFor ?? row.parkedOn,
    fault,
    erasedAt: row.erasedAt?.toISOString() ?? null,
    simulated: isSimulated(books),
  };
}

export async function* caseSummaries(books: Books, filter: CaseFilter = {}): AsyncIterable<CaseSummary> {
  for await (const page of listCases(books.db.read, filter)) yield* page.map((row) => summaryOf(books, row));
}

export async function caseView(books: Books, eventId: string): Promise<CaseView | undefined> {
  const row = await findCase(books.db.read, eventId);
  if (!row) return undefined;
  const journal = await readJournals(books.db.sql, [row.id]);
  const calls: LedgerView[] = [];
  for await (const entry of ledgerViews(books, { eventId })) if (entry.kind !== "outcome") calls.push(entry);

  const steps = journal.map((step) => {
    const own = calls.filter((call) => call.step === step.name);
    return {
      name: step.name,
      kind: step.kind,
      startedAt: step.startedAt.toISOString(),
      finishedAt: step.finishedAt?.toISOString() ?? null,
      why: whyOf(step),
      detail: step.detail,
      result: step.result,
      costUsd: plain(own.reduce((sum, call) => sum.plus(call.costUsd), new Big(0))),
      calls: own,
    };
  });
  return { ...summaryOf(books, row), ...notesOf(journal), data: row.data, steps };
}

function whyOf(step: StepRow): string[] {
  if (step.kind === "note") return resultsOf([step], "note").flatMap(({ why }) => why ?? []);
  if (step.kind !== "triage" && step.kind !== "claude" && step.kind !== "group") return [];
  const { weighing, nightWeighing, deferred, obstacle }: PaidDetail = step.detail ?? {};
  const [result] = resultsOf([step], step.kind);
  const lines = [
    weighing?.worthIt && `${describeWeighing(weighing)}: ${deferred ? "worth it" : "run now"}`,
    deferred && `Deferred. ${deferred.message}`,
    nightWeighing?.worthIt && `At night: ${describeWeighing(nightWeighing)}: run`,
    obstacle && (!result || result.ok) && `Had to wait. ${obstacle.message}`,
    result && !result.ok && `No answer (${result.reason}). ${result.message}`,
  ];
  return lines.filter((line) => typeof line === "string");
}

const INBOX_PAGE = 200;

/** Most urgent first, then by deadline. */
export async function* inboxItems(books: Books): AsyncIterable<InboxItem> {
  const waiting = await listWaiting(books.db.read);
  while (waiting.length > 0) {
    const page = waiting.splice(0, INBOX_PAGE);
    const ids = page.map(({ id }) => id);
    const [journals, data] = await Promise.all([readJournals(books.db.sql, ids), dataOf(books.db.read, ids)]);
    yield* page.map((row) => {
      const journal = journals.filter(({ caseId }) => caseId === row.id);
      const step = journal.findLast(({ name, result }) => name === row.waitingStep && !result);
      const ask = step && askOf(step);
      const question = {
        title: "The flow could not go on",
        ...ask,
        step: row.waitingStep,
        shown: ask ? fingerprintOf(ask) : null,
      };
      return { ...summaryOf(books, row), ...question, ...notesOf(journal), data: data.get(row.id) };
    });
  }
}
