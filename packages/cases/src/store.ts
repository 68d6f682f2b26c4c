import { ConfigError, dayOf } from "@worthit/flow";
import type { BudgetRules, Rate, Sql } from "@worthit/ledger";
import { nextNight } from "@worthit/ledger";
import type { Clients, Mode } from "@worthit/providers";
import type { Config } from "./config.ts";
import { connectionError, requireEncodedLogin } from "./connection-errors.ts";
import type { Log } from "./loop.ts";
import type { Origin } from "./outbox.ts";
import { latestPolicy } from "./policies.ts";
import {
  type AfterCommit,
  type Database,
  type DatabaseOptions,
  nowIn,
  openDatabase,
} from "./postgres/database.ts";
import { migrate, NewerDatabaseError, schemaState } from "./postgres/migrate.ts";
import type { Destination } from "./postgres/schema/delivery.ts";
import type { installation } from "./postgres/schema/system.ts";
import { joinQueueLines } from "./tenants/turns.ts";

export interface StoreOptions {
  config: Config;
  log: Log;
  databaseUrl: string;
  poolSize?: number;
  /** For a command that only reads. It changes nothing, so it refuses a database that needs an upgrade. */
  readOnly?: boolean;
}

/** The database and the config. Commands that only read need nothing more. */
export interface Store {
  config: Config;
  log: Log;
  db: Database;
  installation: Installation;
  /** The config's rules, with today's exchange rate. */
  rules: BudgetRules;
  close(): Promise<void>;
}

export async function upgradeDatabase(databaseUrl: string): Promise<number> {
  requireEncodedLogin("DATABASE_URL", databaseUrl);
  try {
    return await migrate(databaseUrl);
  } catch (error) {
    if (error instanceof NewerDatabaseError) throw new ConfigError(error.message);
    throw connectionError("DATABASE_URL", error);
  }
}

/** Opens the database as it is, whatever its version. Opening it writes nothing. */
export async function connectDatabase(
  url: string,
  poolSize: number,
  hooks: Pick<DatabaseOptions, "beforeCommit" | "onCommit"> = {},
): Promise<Database> {
  requireEncodedLogin("DATABASE_URL", url);
  return openDatabase({ url, poolSize, ...hooks }).catch((error) => {
    throw connectionError("DATABASE_URL", error);
  });
}

export async function openStore(
  { config, log, databaseUrl, poolSize = 8, readOnly = false }: StoreOptions,
  onCommit?: (afterCommit: AfterCommit) => void,
): Promise<Store> {
  const db = await connectDatabase(databaseUrl, poolSize, {
    beforeCommit: (tx) => joinQueueLines(tx, config.rules),
    onCommit,
  });
  try {
    await (readOnly ? requireCurrentSchema(db, databaseUrl) : upgradeDatabase(databaseUrl));
    const { currency } = (await latestPolicy(db.sql)) ?? config.policy;
    if (!readOnly) {
      requireCurrency(config, currency);
      // Destinations are registered before any role starts, so that this process's very first outcome is delivered too.
      await serveDestinations(db, config);
      await db.sql`
        insert into worthit.providers (name) select unnest(${config.providers.map(({ name }) => name)}::text[]) order by 1
        on conflict do nothing`;
    }
    const rules = { ...(await rulesOfToday(db.sql, config)), currency };
    return { config, log, db, installation: await readInstallation(db.sql), rules, close: db.close };
  } catch (error) {
    await db.close();
    throw error;
  }
}

/** Migrating would lock out the older processes that may still be running. An empty database has none. */
async function requireCurrentSchema(db: Database, databaseUrl: string): Promise<void> {
  const { applied, known } = await schemaState(db.sql).catch((error) => {
    throw connectionError("DATABASE_URL", error);
  });
  if (applied === 0 || applied > known) await upgradeDatabase(databaseUrl);
  else if (applied < known) {
    throw new ConfigError(
      `The database is at version ${applied}, and this worthit needs ${known}. This command only reads, so it has changed nothing. Take a backup, and run "worthit migrate".`,
    );
  }
}

function requireCurrency({ rules }: Config, kept: string): void {
  if (rules.currency === kept) return;
  throw new ConfigError(
    `This database keeps its books in ${kept}, and the config's currency is ${rules.currency}, which would relabel its history. ` +
      `Set "currency" to "${kept}". To change it, let the open cases finish, and point DATABASE_URL at a new database ` +
      '(for "worthit dev", remove its folder in .worthit).',
  );
}

/** Returns the days of earlier time zones that are not over, after adding today's if `timeZone` has just changed. */
async function formerDaysOf({ db, rules }: Store): Promise<BudgetRules["formerDays"]> {
  const [latest, now] = await Promise.all([latestPolicy(db.sql), nowIn(db.sql)]);
  if (latest && latest.timeZone !== rules.timeZone) {
    const endsAt = nextNight(now, "00:00", latest.timeZone);
    await db.sql`
      insert into worthit.former_days as f (day, ends_at) values (${dayOf(now, latest.timeZone)}::text::date, ${endsAt})
      on conflict (day) do update set ends_at = greatest(f.ends_at, excluded.ends_at)`;
  }
  return db.sql<
    { day: string; endsAt: Date }[]
  >`select * from worthit.former_days where ends_at > worthit.now()`;
}

export async function serveDestinations(db: Database, config: Config): Promise<void> {
  for (const name of ["webhook", "alerts"] as const)
    if (config[name].url) await serveDestination(db.sql, name);
}

export const isSimulated = (store: Store): boolean => store.installation.mode === "simulated";

export const originOf = (store: Store): Origin => ({
  simulated: isSimulated(store),
  hasTenants: Boolean(store.rules.tenants),
});

export type Installation = typeof installation.$inferSelect;

export async function readInstallation(sql: Sql): Promise<Installation> {
  const [row] = await sql<[Installation]>`select * from worthit.installation`;
  return row;
}

/** Marks an unmarked database, and returns the mark that it has now. */
async function markMode(sql: Sql, mode: Mode): Promise<Mode> {
  const [row] = await sql<[{ mode: Mode }]>`
    update worthit.installation set mode = coalesce(mode, ${mode}) returning mode`;
  return row.mode;
}

/**
 * Readies a store for paid calls. It marks a new database as simulated or live, refuses one that has the other mark,
 * and finds the budgets of an earlier time zone that still apply.
 */
export async function requireMode(store: Store, mode: Mode): Promise<void> {
  const marked = await markMode(store.db.sql, mode);
  if (marked !== mode) {
    throw new ConfigError(
      `This database is ${marked} for life, and these provider keys are ${mode}. Point DATABASE_URL at another.`,
    );
  }
  store.installation = { ...store.installation, mode };
  store.rules = { ...store.rules, formerDays: await formerDaysOf(store) };
}

/** From now on each new outcome is queued for the destination, whichever process writes it. */
async function serveDestination(sql: Sql, name: Destination): Promise<void> {
  await sql`
    insert into worthit.destinations (name) values (${name})
    on conflict (name) do update set served_at = excluded.served_at`;
}

/** The config's rules, with the feed's latest exchange rate if there is a feed and it has been read. */
export async function rulesOfToday(sql: Sql, { rules, rateFeed }: Config): Promise<BudgetRules> {
  const rate = rateFeed && (await currentRate(sql, rateFeed.timeZone));
  return rate ? { ...rules, usdRate: rate.usdRate } : rules;
}

/** The latest on or before today in that zone. */
export async function currentRate(sql: Sql, timeZone: string): Promise<Rate | undefined> {
  const [rate] = await sql<Rate[]>`
    select day, usd_rate from worthit.rates
    where day <= (worthit.now() at time zone ${timeZone}::text)::date order by day desc limit 1`;
  return rate;
}

export const today = async ({ db, rules }: Store): Promise<string> =>
  dayOf(await nowIn(db.sql), rules.timeZone);

/** Like `requireMode`, for clients whose keys may not say which they are. With no key at all, an unmarked database becomes live. */
export async function requireModeOf(store: Store, clients: Clients): Promise<void> {
  if (clients.isEmpty) return;
  await requireMode(store, clients.mode ?? (await readInstallation(store.db.sql)).mode ?? "live");
  const [remote] = isSimulated(store) ? clients.keylessRemote : [];
  if (remote)
    throw new ConfigError(
      `This database is simulated for life, and ${remote.name} is a real provider. Point DATABASE_URL at another.`,
    );
}
