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
  /** Its case is in the queue's line. It goes after the jobs of cases that have had their turn. */
  inLine?: boolean;
}

export interface OutcomeRow {
  position: number;
  id: string;
  type: string;
  subject: string | null;
  tenant: string | null;
  data: Record<string, unknown>;
  createdAt: Date;
}

/** The jobs and outcomes that a transaction hands to Redis once it has committed. */
export interface AfterCommit {
  jobs: Job[];
  /** Delayed jobs that no case is waiting for any more. */
  staleJobs: Pick<Job, "id" | "queue">[];
  outcomes: OutcomeRow[];
}

export interface Tx extends AfterCommit {
  sql: Sql;
}

/**
 * Left to itself, Postgres plans a statement anew whenever its arrays are short, which takes longer than running it.
 * "once" is for group commits, which find rows by their keys and so need one plan whatever their values. It also
 * rules out bitmap scans, which read a busy index's dead entries again and again, where a plain scan marks them.
 */
export type Planning = "once" | "as_needed";

export interface DatabaseOptions {
  url: string;
  poolSize: number;
  beforeCommit?(tx: Tx): Promise<void>;
  onCommit?(afterCommit: AfterCommit): void;
}

export interface Database {
  /** For a statement that stands alone. */
  sql: postgres.Sql;
  /** For views and reports. It has its own connections, so that a slow report never holds up a settlement. */
  read: PostgresJsDatabase;
  /** Whether a connection pooler such as PgBouncer stands between us and Postgres. */
  pooled: boolean;
  transaction<T>(work: (tx: Tx) => Promise<T>, planning?: Planning): Promise<T>;
  close(): Promise<void>;
}

const INT8 = 20;
const DATE = 1082;

export async function openDatabase({
  url,
  poolSize,
  beforeCommit,
  onCommit,
}: DatabaseOptions): Promise<Database> {
  const pooled = await isPooled(url);
  const shared = {
    connect_timeout: 10,
    onnotice: () => {},
    // Postgres compiles a statement whose estimated cost is high, which takes half a second each time that it runs. A
    // pooler would refuse the setting, so the statements that run often make it for themselves too.
    connection: { application_name: "worthit", ...(!pooled && { jit: "off" }) },
    ...(pooled && THROUGH_POOLER),
  };
  const sql: postgres.Sql = postgres(url, {
    ...shared,
    max: poolSize,
    // Without a time-out, a half-open connection would block its group of writes for ever.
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
    async transaction(work, planning) {
      const { tx, result } = await sql.begin(async (sql) => {
        const tx: Tx = { sql, jobs: [], staleJobs: [], outcomes: [] };
        const [, result] = await Promise.all([setTransactionLimits(sql, planning).execute(), work(tx)]);
        await beforeCommit?.(tx);
        return { tx, result };
      });
      onCommit?.(tx);
      return result;
    },
    async close() {
      await Promise.all([sql.end({ timeout: 2 }), reader.end({ timeout: 2 })]);
    },
  };
}

/**
 * Makes a frozen worker lose its locks after a few seconds, and forces index scans, since a plan that was cached
 * while a table was nearly empty would otherwise scan it once it has grown. The settings are made in each
 * transaction, as PgBouncer requires.
 */
export function setTransactionLimits(
  sql: Sql,
  planning: Planning = "as_needed",
): postgres.PendingQuery<postgres.Row[]> {
  const [planCacheMode, bitmapScans] = planning === "once" ? ["force_generic_plan", "off"] : ["auto", "on"];
  return sql`
    select set_config('lock_timeout', '10s', true), set_config('idle_in_transaction_session_timeout', '5s', true),
           set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
           set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true),
           set_config('plan_cache_mode', ${planCacheMode}, true), set_config('enable_bitmapscan', ${bitmapScans}, true)`;
}

export async function nowIn(sql: Sql): Promise<Date> {
  const [row] = await sql<{ now: Date }[]>`select worthit.now()`;
  if (!row) throw new Error("Postgres gave no time.");
  return row.now;
}

/**
 * Driver options for a pooler that gives each transaction a different server connection. Prepared statements are
 * off, since the next connection would lack them. Pipelining is off, since PgBouncer before 1.21 reassigns a
 * connection in the middle of a pipeline.
 */
export const THROUGH_POOLER = { prepare: false, max_pipeline: 1 };

/** Detects a pooler by the process id in its greeting, which it makes up, whereas Postgres gives the real one. */
async function isPooled(url: string): Promise<boolean> {
  const sql = postgres(url, { ...THROUGH_POOLER, max: 1, connect_timeout: 10, query_timeout: 30 });
  try {
    const rows = await sql<[{ pid: number }]>`select pg_backend_pid() as pid`;
    return rows[0].pid !== rows.state.pid;
  } finally {
    await sql.end({ timeout: 2 });
  }
}
