import { fileURLToPath } from "node:url";
import { readMigrationFiles } from "drizzle-orm/migrator";
import postgres from "postgres";

/** Any number will do, as long as every version uses the same. */
const MIGRATION_LOCK = 8_675_311;

export class NewerDatabaseError extends Error {}

/** Brings a database up to this version, and says how many migrations that took. Safe to race. */
export async function migrate(url: string): Promise<number> {
  const files = readMigrationFiles({
    migrationsFolder: fileURLToPath(new URL("./migrations", import.meta.url)),
  });
  // Its own connection, since a migration may outlast the time-outs of the working pool.
  const client = postgres(url, { max: 1, connect_timeout: 10, onnotice: () => {} });
  try {
    return await client.begin(async (sql) => {
      await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
      const applied = await versionOf(sql);
      if (applied > files.length) {
        throw new NewerDatabaseError(
          `The database is at version ${applied}, and this worthit knows only ${files.length}. Upgrade worthit.`,
        );
      }
      for (const [index, file] of files.entries()) {
        if (index < applied) continue;
        for (const statement of file.sql) await sql.unsafe(statement);
        await sql`insert into worthit.migrations (version, hash) values (${index + 1}, ${file.hash})`;
      }
      return files.length - applied;
    });
  } finally {
    await client.end({ timeout: 2 });
  }
}

async function versionOf(sql: postgres.TransactionSql): Promise<number> {
  const [table] = await sql`select from pg_tables where schemaname = 'worthit' and tablename = 'migrations'`;
  if (!table) return 0;
  const [row] = await sql<{ version: number }[]>`select max(version) as version from worthit.migrations`;
  return row?.version ?? 0;
}
