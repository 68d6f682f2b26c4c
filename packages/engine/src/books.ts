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
import type { Log } from "./log.ts";
import { termsOfToday } from "./rates/terms.ts";
import { requireEncodedLogin, unusable } from "./unusable.ts";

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
  requireEncodedLogin("DATABASE_URL", databaseUrl);
  try {
    return await migrate(databaseUrl);
  } catch (error) {
    if (error instanceof NewerDatabaseError) throw new ConfigError(error.message);
    throw unusable("DATABASE_URL", error);
  }
}

/** Opens the database as it is, whatever its version. Opening it writes nothing. */
export async function connectDatabase(
  url: string,
  poolSize: number,
  onCommit: (followups: Followups) => void = () => {},
): Promise<Database> {
  requireEncodedLogin("DATABASE_URL", url);
  return openDatabase({ url, poolSize, onCommit }).catch((error) => {
    throw unusable("DATABASE_URL", error);
  });
}

export async function openBooks(
  { config, log, databaseUrl, poolSize = 8 }: BooksOptions,
  onCommit?: (followups: Followups) => void,
): Promise<Books> {
  await upgradeDatabase(databaseUrl);
  const db = await connectDatabase(databaseUrl, poolSize, onCommit);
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
