import type { Terms } from "@worthit/ledger";
import {
  type Database,
  type Followups,
  type Installation,
  migrate,
  NewerDatabaseError,
  openDatabase,
  readInstallation,
  serveDestination,
} from "@worthit/store";
import { type Config, ConfigError } from "./config.ts";
import { messageOf } from "./issues.ts";
import type { Log } from "./log.ts";
import { termsOfToday } from "./rates/terms.ts";

export interface BooksOptions {
  config: Config;
  log: Log;
  databaseUrl: string;
  poolSize?: number;
}

/** The database and the config: all that it takes to read what has happened. */
export interface Books {
  config: Config;
  log: Log;
  db: Database;
  installation: Installation;
  /** The config's terms, with today's exchange rate. */
  terms: Terms;
  close(): Promise<void>;
}

export async function upgradeDatabase(databaseUrl: string): Promise<number> {
  try {
    return await migrate(databaseUrl);
  } catch (error) {
    if (error instanceof NewerDatabaseError) throw new ConfigError(error.message);
    const why = error instanceof AggregateError ? messageOf(error.errors[0]) : messageOf(error);
    throw new Error(`Postgres cannot be used at DATABASE_URL: ${why}`, { cause: error });
  }
}

export async function openBooks(
  { config, log, databaseUrl, poolSize = 8 }: BooksOptions,
  onCommit: (followups: Followups) => void = () => {},
): Promise<Books> {
  await upgradeDatabase(databaseUrl);
  const db = openDatabase({ url: databaseUrl, poolSize, onCommit });
  // Before any role starts, so that this process's very first outcome is delivered.
  await serveDestinations(db, config);
  return {
    config,
    log,
    db,
    installation: await readInstallation(db.sql),
    terms: await termsOfToday(db.sql, config),
    close: db.close,
  };
}

export async function serveDestinations(db: Database, config: Config): Promise<void> {
  for (const name of ["webhook", "alerts"] as const)
    if (config[name].url) await serveDestination(db.sql, name);
}

export const isSimulated = (books: Books): boolean => books.installation.mode === "simulated";
