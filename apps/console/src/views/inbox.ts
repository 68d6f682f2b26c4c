import {
  askOf,
  type CaseRow,
  type CaseSearch,
  caseFrom,
  inScope,
  type Store,
  searchInbox,
  shownOf,
  type TenantScope,
  tenantField,
  whoHasTaken,
} from "@worthit/cases";
import { TOP_URGENCY } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";
import { type Inbox, Question, type Watch } from "../shapes/cases.ts";
import { readViewers } from "./presence.ts";

const MAX_DANGERS = 5;

export function questionOf(step: string, detail: object | null, joined: CaseRow["joined"]): Question {
  const ask = askOf({ detail });
  const shown = shownOf(ask, joined);
  const original = ask.proposal?.amount;
  return Question.parse({
    ...shown,
    step,
    originalAmount: original === shown.proposal?.amount ? undefined : original,
  });
}

export async function inboxOf(
  store: Store,
  search: CaseSearch & { limit: number; offset: number },
): Promise<Inbox> {
  const { ids, total } = await searchInbox(store.db.read, search);
  const [rows, taken, viewersOf] = await Promise.all([
    waitingRows(store.db.sql, ids),
    whoHasTaken(store),
    readViewers(store.db.sql),
  ]);
  const items = rows.map(
    ({ id, eventId, receivedAt, deadlineAt, waitingStep, detail, tenant, joined, ...row }) => ({
      ...row,
      ...tenantField(store.rules, tenant),
      id: eventId,
      receivedAt: receivedAt.toISOString(),
      deadline: deadlineAt.toISOString(),
      question: waitingStep && detail ? questionOf(waitingStep, detail, joined) : null,
      takenBy: taken.get(eventId)?.by ?? null,
      openBy: viewersOf(id),
    }),
  );
  return { items, total };
}

/** What every page keeps an eye on. */
export async function watchOf({ db: { sql } }: Store, scope: TenantScope): Promise<Watch> {
  const [[{ waiting }], dangers] = await Promise.all([
    sql<
      [{ waiting: number }]
    >`select count(*) as waiting from worthit.cases where state = 'waiting' and ${inScope(sql, scope)}`,
    sql<Pick<CaseRow, "eventId" | "subject">[]>`
      select event_id, (select name from worthit.subjects where id = c.subject_id) as subject from worthit.cases c
      where state = 'waiting' and urgency >= ${TOP_URGENCY} and ${inScope(sql, scope)}
        and not exists (select from worthit.taken_cases where case_id = c.id)
      order by id desc limit ${MAX_DANGERS}`,
  ]);
  return {
    waiting,
    dangers: dangers.map(caseFrom).map(({ eventId, subject }) => ({ id: eventId, subject })),
  };
}

type Listed =
  | "id"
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

/** Those of the cases that still wait, in the order given. It reads no event's data, which can be large. */
async function waitingRows(sql: Sql, ids: number[]): Promise<WaitingRow[]> {
  const rows = await sql<WaitingRow[]>`
    select id, event_id, type, tenant, urgency, received_at, deadline_at, waiting_step, fault, joined,
      (select name from worthit.subjects where id = c.subject_id) as subject,
      (select detail from worthit.steps where case_id = c.id and name = c.waiting_step and result is null limit 1) as detail
    from unnest(${ids}::bigint[]) with ordinality as wanted(id, place) join worthit.cases c using (id)
    where state = 'waiting' order by place`;
  return rows.map(caseFrom);
}
