import { ledger } from "@worthit/ledger";
import { and, asc, eq, getTableColumns, gt } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { cases } from "../schema/cases.ts";
import { rejections } from "../schema/system.ts";
import { inPages, PAGE } from "./pages.ts";

export type LedgerRow = typeof ledger.$inferSelect & { eventId: string; type: string };

export interface LedgerFilter {
  day?: string;
  eventId?: string;
}

export function listLedger(
  db: PostgresJsDatabase,
  { day, eventId }: LedgerFilter,
): AsyncIterable<LedgerRow[]> {
  return inPages((afterId) =>
    db
      .select({ ...getTableColumns(ledger), eventId: cases.eventId, type: cases.type })
      .from(ledger)
      .innerJoin(cases, eq(cases.id, ledger.caseId))
      .where(
        and(
          gt(ledger.id, afterId),
          day === undefined ? undefined : eq(ledger.day, day),
          eventId === undefined ? undefined : eq(cases.eventId, eventId),
        ),
      )
      .orderBy(asc(ledger.id))
      .limit(PAGE),
  );
}

export type RejectionRow = typeof rejections.$inferSelect;

export function listRejections(db: PostgresJsDatabase): AsyncIterable<RejectionRow[]> {
  return inPages((afterId) =>
    db.select().from(rejections).where(gt(rejections.id, afterId)).orderBy(asc(rejections.id)).limit(PAGE),
  );
}
