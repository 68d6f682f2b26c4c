import { fileURLToPath } from "node:url";
import type { Sql } from "@worthit/ledger";
import { type MigrationMeta, readMigrationFiles } from "drizzle-orm/migrator";
import postgres from "postgres";
import { THROUGH_POOLER } from "./database.ts";
import { LOCKS } from "./locks.ts";

export class NewerDatabaseError extends Error {}

const migrationFiles = (): MigrationMeta[] =>
  readMigrationFiles({ migrationsFolder: fileURLToPath(new URL("./migrations", import.meta.url)) });

/** Brings a database up to this version, and says how many migrations that took. Safe to race. */
export async function migrate(url: string): Promise<number> {
  const files = migrationFiles();
  // Its own connection, since a migration may outlast the time-outs of the working pool.
  const client = postgres(url, { ...THROUGH_POOLER, max: 1, connect_timeout: 10, onnotice: () => {} });
  try {
    return await client.begin(async (sql) => {
      await sql`select pg_advisory_xact_lock(${LOCKS.migration})`;
      const applied = (await appliedTo(sql)).at(-1)?.version ?? 0;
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

export interface SchemaState {
  /** The database's version, which is 0 if it is empty. */
  applied: number;
  /** The version that this worthit would migrate it to. */
  known: number;
  /** The versions that were applied from other SQL than this worthit has for them. */
  edited: number[];
}

/** Compares the database with this worthit's migrations, and changes nothing. */
export async function schemaState(sql: Sql): Promise<SchemaState> {
  const files = migrationFiles();
  const rows = await appliedTo(sql);
  const edited = rows.filter(({ version, hash }) => (files[version - 1]?.hash ?? hash) !== hash);
  return {
    applied: rows.at(-1)?.version ?? 0,
    known: files.length,
    edited: edited.map(({ version }) => version),
  };
}

interface Applied {
  version: number;
  hash: string;
}

async function appliedTo(sql: Sql): Promise<Applied[]> {
  const [table] = await sql`select from pg_tables where schemaname = 'worthit' and tablename = 'migrations'`;
  return table ? sql<Applied[]>`select version, hash from worthit.migrations order by version` : [];
}
