import type { QueueName, Sql } from "@worthit/ledger";
import { drizzle, type PostgresJsDatabase } from "drizzle-orm/postgres-js";
import postgres from "postgres";

export interface Job {
  id: string;
  caseRowId: number;
  queue: QueueName;
  urgency: number;
  delayMs: number;
  /** Shown on the queue's dashboard: the flow's type, and why a case was deferred. */
  name: string;
}

export interface OutcomeRow {
  position: number;
  id: string;
  type: string;
  subject: string | null;
  data: Record<string, unknown>;
  createdAt: Date;
}

/** What a transaction owes to Redis once it has committed. */
export interface AfterCommit {
  jobs: Job[];
  /** Delayed jobs that no case is waiting for any more. */
  staleJobs: Pick<Job, "id" | "queue">[];
  outcomes: OutcomeRow[];
}

export interface Tx extends AfterCommit {
  sql: Sql;
}

export interface DatabaseOptions {
  url: string;
  poolSize: number;
  onCommit(afterCommit: AfterCommit): void;
}

export interface Database {
  /** For a statement that stands alone. */
  sql: postgres.Sql;
  /** For views and reports. It has its own connections, so that a slow report never holds up a settlement. */
  read: PostgresJsDatabase;
  /** PgBouncer, or the like, stands between. */
  pooled: boolean;
  transaction<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

const INT8 = 20;
const DATE = 1082;

export async function openDatabase({ url, poolSize, onCommit }: DatabaseOptions): Promise<Database> {
  const pooled = await isPooled(url);
  const shared = {
    connect_timeout: 10,
    onnotice: () => {},
    connection: { application_name: "worthit" },
    ...(pooled && THROUGH_POOLER),
  };
  const sql: postgres.Sql = postgres(url, {
    ...shared,
    max: poolSize,
    // A half-open connection never answers, and would otherwise hold its group for good.
    query_timeout: 30,
    transform: { column: { from: (name) => (name === "case_id" ? "caseRowId" : postgres.toCamel(name)) } },
    types: {
      // Only ids and counts are bigint. Money is numeric, and stays text.
      int8: { to: INT8, from: [INT8], serialize: String, parse: Number },
      day: { to: DATE, from: [DATE], serialize: String, parse: String },
    },
  });
  const reader = postgres(url, { ...shared, max: 3, idle_timeout: 30 });

  return {
    sql,
    pooled,
    read: drizzle(reader, { casing: "snake_case" }),
    async transaction(work) {
      const afterCommit: AfterCommit = { jobs: [], staleJobs: [], outcomes: [] };
      const { result } = await sql.begin(async (sql) => {
        const [, result] = await Promise.all([
          setTransactionLimits(sql).execute(),
          work({ sql, ...afterCommit }),
        ]);
        return { result };
      });
      onCommit(afterCommit);
      return result;
    },
    async close() {
      await Promise.all([sql.end({ timeout: 2 }), reader.end({ timeout: 2 })]);
    },
  };
}

/**
 * A frozen worker loses its locks after a few seconds. Every write goes by key, and a plan that was cached while
 * a table was nearly empty must not scan it once it has grown. Set in each transaction, as PgBouncer requires.
 */
export function setTransactionLimits(sql: Sql): postgres.PendingQuery<postgres.Row[]> {
  return sql`
    select set_config('lock_timeout', '10s', true), set_config('idle_in_transaction_session_timeout', '5s', true),
           set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
           set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true)`;
}

export async function nowIn(sql: Sql): Promise<Date> {
  const [row] = await sql<{ now: Date }[]>`select worthit.now()`;
  if (!row) throw new Error("Postgres gave no time.");
  return row.now;
}

/**
 * What it takes to go through a pooler that gives each transaction another server connection. A named statement
 * would be missing on the next one. And PgBouncer before 1.21 hands a connection on at the end of one statement,
 * even if the first half of the next has been sent down it.
 */
export const THROUGH_POOLER = { prepare: false, max_pipeline: 1 };

/** A pooler greets its client with a process id of its own making, where Postgres gives the true one. */
async function isPooled(url: string): Promise<boolean> {
  const sql = postgres(url, { ...THROUGH_POOLER, max: 1, connect_timeout: 10, query_timeout: 30 });
  try {
    const rows = await sql<[{ pid: number }]>`select pg_backend_pid() as pid`;
    return rows[0].pid !== rows.state.pid;
  } finally {
    await sql.end({ timeout: 2 });
  }
}
