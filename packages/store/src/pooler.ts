import postgres from "postgres";

/**
 * What it takes to go through a pooler that gives each transaction another server connection. A named statement
 * would be missing on the next one. And PgBouncer before 1.21 hands a connection on at the end of one statement,
 * even if the first half of the next has been sent down it.
 */
export const THROUGH_POOLER = { prepare: false, max_pipeline: 1 };

/** A pooler greets its client with a process id of its own making, where Postgres gives the true one. */
export async function isPooled(url: string): Promise<boolean> {
  const sql = postgres(url, { ...THROUGH_POOLER, max: 1, connect_timeout: 10, query_timeout: 30 });
  try {
    const rows = await sql<[{ pid: number }]>`select pg_backend_pid() as pid`;
    return rows[0].pid !== rows.state.pid;
  } finally {
    await sql.end({ timeout: 2 });
  }
}
