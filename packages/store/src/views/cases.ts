import { ledger } from "@worthit/ledger";
import {
  and,
  asc,
  count,
  desc,
  eq,
  getTableColumns,
  gt,
  gte,
  inArray,
  lt,
  ne,
  type SQL,
  sql,
} from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import type { CaseRow } from "../cases.ts";
import { type CaseState, cases, type Route, subjects } from "../schema/cases.ts";
import { type DeferralReason, deferrals } from "../schema/night.ts";
import { CALIBRATION_TYPE } from "../tuning/calibration-case.ts";
import { inPages, PAGE } from "./pages.ts";

export type CaseListing = Omit<CaseRow, "data"> & { costUsd: string; deferredFor: DeferralReason | null };

export interface CaseFilter {
  state?: CaseState;
  route?: Route;
  type?: string;
  subject?: string;
  review?: boolean;
  eventIds?: string[];
}

const { data: _, ...listed } = getTableColumns(cases);

function listing(db: PostgresJsDatabase, where: SQL | undefined, order: SQL[]) {
  const costUsd = sql<string>`(select coalesce(sum(cost_usd), 0) from ${ledger} l where l.case_id = ${cases.id})`;
  return db
    .select({ ...listed, subject: subjects.name, costUsd, deferredFor: deferrals.reason })
    .from(cases)
    .leftJoin(subjects, eq(subjects.id, cases.subjectId))
    .leftJoin(deferrals, eq(deferrals.caseId, cases.id))
    .where(where)
    .orderBy(...order);
}

function matching({ state, route, type, subject, review, eventIds }: CaseFilter): SQL | undefined {
  return and(
    state && eq(cases.state, state),
    route && eq(cases.route, route),
    type === undefined ? ne(cases.type, CALIBRATION_TYPE) : eq(cases.type, type),
    subject === undefined ? undefined : eq(subjects.name, subject),
    review === undefined ? undefined : eq(cases.review, review),
    eventIds && inArray(cases.eventId, eventIds),
  );
}

/** Oldest first, a page at a time. */
export function listCases(db: PostgresJsDatabase, filter: CaseFilter): AsyncIterable<CaseListing[]> {
  return inPages((afterId) =>
    listing(db, and(matching(filter), gt(cases.id, afterId)), [asc(cases.id)]).limit(PAGE),
  );
}

/** The cases that wait for a person: most urgent first, then by deadline. */
export async function listWaiting(db: PostgresJsDatabase): Promise<CaseListing[]> {
  return listing(db, eq(cases.state, "waiting"), [desc(cases.urgency), asc(cases.deadlineAt), asc(cases.id)]);
}

export async function findCase(
  db: PostgresJsDatabase,
  eventId: string,
): Promise<(CaseListing & { data: unknown }) | undefined> {
  const [row] = await listing(db, eq(cases.eventId, eventId), []);
  return row && { ...row, data: (await dataOf(db, [row.id])).get(row.id) };
}

export async function dataOf(db: PostgresJsDatabase, caseIds: number[]): Promise<Map<number, unknown>> {
  const rows = await db
    .select({ id: cases.id, data: cases.data })
    .from(cases)
    .where(inArray(cases.id, caseIds));
  return new Map(rows.map(({ id, data }) => [id, data]));
}

export interface CaseCount {
  type: string;
  state: CaseState;
  route: Route | null;
  count: number;
}

export async function countCases(
  db: PostgresJsDatabase,
  arrived?: { from: Date; to: Date },
): Promise<CaseCount[]> {
  return db
    .select({ type: cases.type, state: cases.state, route: cases.route, count: count() })
    .from(cases)
    .where(arrived && and(gte(cases.receivedAt, arrived.from), lt(cases.receivedAt, arrived.to)))
    .groupBy(cases.type, cases.state, cases.route);
}
