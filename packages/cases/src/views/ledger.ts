import { ledger, minutesValue, plain } from "@worthit/ledger";
import Big from "big.js";
import { and, asc, eq, getTableColumns, gt } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { inPages, PAGE } from "../postgres/pages.ts";
import { cases } from "../postgres/schema/cases.ts";
import { rejections } from "../postgres/schema/system.ts";
import { isSimulated, type Store } from "../store.ts";
import { casesInScope, type TenantScope, tenantField } from "../tenants/scope.ts";
import { bookedOn, type Days, oneDay } from "./days.ts";

type Kept =
  "kind" | "step" | "queue" | "day" | "model" | "batch" | "holdId" | "requestId" | "overHold" | "measured";
type Tokens = "inputTokens" | "outputTokens" | "cacheWriteTokens" | "cacheReadTokens";

/** `cost`, `value` and `avoided` are in the configured currency. */
export interface LedgerView extends Pick<LedgerRow, Kept | Tokens | "id" | "type"> {
  caseId: string;
  tenant?: string;
  at: string;
  costUsd: string;
  expectedUsd: string | null;
  cacheSavedUsd: string;
  cost: string;
  usdRate: string;
  operatorMinutes: number;
  savedMinutes: number;
  value: string;
  avoided: string;
  simulated: boolean;
}

export async function* ledgerViews(store: Store, filter: LedgerFilter = {}): AsyncIterable<LedgerView> {
  for await (const page of listLedger(store.db.read, filter)) {
    yield* page.map(({ eventId, caseRowId: _, operatorPerHour, tenant, ...row }) => ({
      ...row,
      ...tenantField(store.rules, tenant),
      caseId: eventId,
      at: row.at.toISOString(),
      costUsd: plain(row.costUsd),
      cacheSavedUsd: plain(row.cacheSavedUsd ?? 0),
      expectedUsd: row.expectedUsd && plain(row.expectedUsd),
      cost: plain(new Big(row.costUsd).times(row.usdRate)),
      usdRate: plain(row.usdRate),
      operatorMinutes: Number(row.operatorMinutes),
      savedMinutes: Number(row.savedMinutes),
      value: plain(minutesValue(row.savedMinutes, operatorPerHour ?? 0)),
      avoided: plain(row.avoided),
      simulated: isSimulated(store),
    }));
  }
}

export type LedgerRow = typeof ledger.$inferSelect & { eventId: string; type: string; tenant: string };

export interface LedgerFilter extends Days {
  day?: string;
  scope?: TenantScope;
  eventId?: string;
}

function listLedger(
  db: PostgresJsDatabase,
  { day, eventId, scope, ...days }: LedgerFilter,
): AsyncIterable<LedgerRow[]> {
  return inPages((afterId) =>
    db
      .select({ ...getTableColumns(ledger), eventId: cases.eventId, type: cases.type, tenant: cases.tenant })
      .from(ledger)
      .innerJoin(cases, eq(cases.id, ledger.caseRowId))
      .where(
        and(
          gt(ledger.id, afterId),
          bookedOn(day === undefined ? days : oneDay(day)),
          casesInScope(scope),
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
