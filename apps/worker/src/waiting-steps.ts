// These steps put their case to sleep. Each runs again whenever the case wakes, and ends once its wait is over.

import type { CaseRow, NewCase, WaitDetail } from "@worthit/cases";
import {
  escapeText,
  MAX_EVENT_BYTES,
  newCaseOf,
  openCases,
  ownIdPrefix,
  readJournals,
  takePage,
  takeSignal,
  tooLarge,
  unescapeText,
  withRetries,
  writeSteps,
} from "@worthit/cases";
import type {
  ChildResult,
  Duration,
  EachStep,
  Note,
  StepKind,
  StepPosition,
  StepResults,
  WaitOptions,
  WaitResult,
} from "@worthit/flow";
import {
  endOfWait,
  fingerprintOf,
  jsonBytes,
  notesOf,
  ReplayFault,
  readSignal,
  resultsOf,
  Suspension,
} from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import type { CaseRun, RunStop } from "./case-run.ts";
import { FENCED } from "./case-run.ts";

type Waited<Kind extends StepKind> = StepResults[Kind] | Suspension<RunStop>;

/** A step goes on waiting for what it began to wait for, even if its flow has been edited since. */
const begun = (at: StepPosition, fresh: WaitDetail): WaitDetail => at.row?.detail ?? fresh;

export function sleepStep(run: CaseRun, at: StepPosition, until: Duration | Date): Waited<"sleep"> {
  const detail = begun(at, { until: endOfWait(until, run.now()).toISOString() });
  const dueAt = new Date(detail.until ?? 0);
  const isOver = dueAt <= run.now();
  run.record(run.writeOf(at, { detail, result: isOver ? {} : undefined }));
  return isOver ? {} : new Suspension({ move: { to: "sleep", dueAt } });
}

export async function waitForStep(
  run: CaseRun,
  at: StepPosition,
  options: WaitOptions,
): Promise<Waited<"waitFor">> {
  const { signal: name = at.step.name, timeout } = options;
  const detail = begun(at, { signal: name, until: timeout && endOfWait(timeout, run.now()).toISOString() });
  const { signal = name, until } = detail;
  const dueAt = until ? new Date(until) : undefined;

  // A signal locks the case too, so of a signal and the time-out, the first to commit wins.
  const looked = await run.underLock(async (tx) => {
    const [earlier] = resultsOf(
      (await readJournals(tx.sql, [run.case.id])).filter((row) => row.name === at.step.name),
      "waitFor",
    );
    // This very transaction has committed before, and its reply was lost.
    if (earlier) return { result: earlier };
    const taken = await takeSignal(tx, run.case, signal, (value) => readSignal(options, value));
    const isLate = dueAt !== undefined && dueAt <= run.now();
    const result: WaitResult<unknown> | undefined = taken
      ? { ok: true, ...taken }
      : isLate
        ? { ok: false, reason: "timeout" }
        : undefined;
    await writeSteps(tx.sql, [run.writeOf(at, { detail, result })]);
    return { result };
  });
  if (!looked) return FENCED;
  return looked.result ?? new Suspension({ move: { to: "sleep", signal, dueAt } });
}

const PAGE = { children: 1000, bytes: 8 * 1024 * 1024 };

export async function eachStep(run: CaseRun, at: StepPosition, each: EachStep): Promise<Waited<"each">> {
  const { system } = run.worker;
  const detail: WaitDetail = { flow: each.flow.type, children: each.items.length };
  const ids = each.items.map((_, index) => childId(run, at.step.name, index));
  const ends = await run.inWorthit(
    withRetries(() => endsOf(system.db.sql, at.row ? ids : []), system.retries),
  );

  const children = ids.flatMap((id) => ends.get(id) ?? []);
  if (children.length === ids.length) {
    run.record(run.writeOf(at, { detail, result: { children } }));
    return { children };
  }
  // Every item is checked before the first child is opened.
  const missing = ids.flatMap((id, index) => (ends.has(id) ? [] : childOf(run, at, each, id, index)));
  run.record(run.writeOf(at, { detail }));
  while (missing.length > 0) {
    const page = takePage(missing, PAGE.children, PAGE.bytes, ({ data }) => jsonBytes(data ?? null));
    if (!(await run.underLock((tx) => openCases(tx, page)))) return FENCED;
  }
  return new Suspension({ move: { to: "sleep", children: true } });
}

/** A long step name is replaced by its hash, so that the id stays short enough to address a signal to. */
function childId({ worker, case: { id } }: CaseRun, step: string, index: number): string {
  return `${ownIdPrefix(worker.system.installation.id)}${id}/${step.length > 100 ? fingerprintOf(step) : step}/${index}`;
}

function childOf(
  run: CaseRun,
  { step }: StepPosition,
  { flow: { type }, items }: EachStep,
  eventId: string,
  index: number,
): NewCase {
  const { id: parentId, subject, tenant, tag, deferAsked, files } = run.case;
  const flow = run.worker.system.config.flows.get(type);
  if (!flow)
    throw new ReplayFault(`Step "${step.name}" uses the flow "${type}". Add it under "flows" in the config.`);
  const data = items[index];
  const bytes = jsonBytes(data ?? null);
  const child =
    bytes > MAX_EVENT_BYTES
      ? tooLarge(bytes)
      : newCaseOf(flow, {
          eventId,
          data,
          subject,
          tenant,
          tag,
          deferAsked,
          parentId,
          files: (flow.files && files) || undefined,
        });
  if ("reason" in child)
    throw new ReplayFault(
      `Step "${step.name}" has an item, at index ${index}, that the ${type} flow does not accept. ${child.reason}`,
    );
  return child;
}

/** How each of the children that exist has ended, or null while it is open. */
async function endsOf(sql: Sql, ids: string[]): Promise<Map<string, ChildResult | null>> {
  const ends = new Map<string, ChildResult | null>();
  for (let at = 0; at < ids.length; at += PAGE.children) {
    const rows = await sql<(Pick<CaseRow, "eventId" | "state" | "cutShort"> & { notes: Note[] | null })[]>`
      select event_id, state, cut_short, (
        select json_agg(result order by position) from worthit.steps where case_id = c.id and kind = 'note'
      ) as notes
      from worthit.cases c where event_id = any(${ids.slice(at, at + PAGE.children).map(escapeText)}::text[])`;
    for (const { eventId, state, cutShort, notes } of rows) {
      const caseId = unescapeText(eventId);
      const { result } = notesOf((notes ?? []).map((note) => ({ kind: "note", result: note })));
      const end: ChildResult = cutShort
        ? { ok: false, caseId, reason: cutShort }
        : { ok: true, caseId, result };
      ends.set(caseId, state === "done" ? end : null);
    }
  }
  return ends;
}
