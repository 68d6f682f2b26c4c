import {
  type Config,
  connectDatabase,
  connectRedis,
  type Database,
  type Installation,
  keysOf,
  type Log,
  openSystem,
  providerStates,
  readInstallation,
  readProviders,
  schemaState,
  upgradeDatabase,
} from "@worthit/cases";
import { QUEUES } from "@worthit/ledger";
import type { Environment } from "@worthit/providers";
import { alerts } from "./alerts.ts";
import { type Checklist, ok, skipped } from "./checklist.ts";
import { migrations, postgresDurability, postgresServer, serverFacts } from "./postgres.ts";
import { key, liveCall, modelsToCheck, prices } from "./providers.ts";
import { type Redis, redisEviction, redisPersistence, redisPrefix, redisServer } from "./redis.ts";
import { closure, workers } from "./work.ts";

/** The functions throw when a setting is wrong, which is one more thing to report. */
export interface SetUp {
  configFile(): string | undefined;
  config(): Promise<Config>;
  databaseUrl(): string;
  redisUrl(): string;
  env: Environment;
  log: Log;
  /** Whether to call the providers. Without it nothing is written anywhere. */
  live: boolean;
}

/** What the first checks could open. Each later one runs if it has what it needs. */
interface Reached {
  config?: Config;
  db?: Database;
  /** Set only if the database is at this worthit's version. */
  installation?: Installation;
  isEmpty?: boolean;
  redis?: Redis;
}

const REDIS_TIMEOUT_MS = 10_000;

export async function examine(list: Checklist, setUp: SetUp): Promise<{ simulated: boolean }> {
  const reached: Reached = {};
  try {
    await examineConfig(list, setUp, reached);
    await examinePostgres(list, setUp, reached);
    await examineRedis(list, setUp, reached);
    await examineWork(list, setUp, reached);
    await examineKeys(list, setUp, reached);
    // This check comes last, since a live call that is answered makes its provider available again.
    await examineProviders(list, reached);
    return { simulated: reached.installation?.mode === "simulated" };
  } finally {
    reached.redis?.disconnect();
    await reached.db?.close();
  }
}

async function examineConfig(list: Checklist, setUp: SetUp, reached: Reached): Promise<void> {
  await list.check("config", async () => {
    reached.config = await setUp.config();
    const file = setUp.configFile();
    return ok(file ? `${file} is valid.` : "There is no config file, so the defaults apply.");
  });
  const { config } = reached;
  await list.check("prices", () => (config ? prices(config, new Date()) : skipped("It needs the config.")));
}

async function examinePostgres(list: Checklist, setUp: SetUp, reached: Reached): Promise<void> {
  await list.check("postgres", async () => {
    const db = await connectDatabase(setUp.databaseUrl(), 1);
    reached.db = db;
    return postgresServer(await serverFacts(db.sql), db);
  });
  const { db } = reached;
  if (!db) return list.skip(["postgres_durability", "migrations"], "It needs Postgres.");

  await list.check("postgres_durability", async () => postgresDurability(await serverFacts(db.sql)));
  await list.check("migrations", async () => {
    let state = await schemaState(db.sql);
    // The calls need a ledger, and a user's first minute may start with an empty database.
    if (setUp.live && state.applied === 0) {
      await upgradeDatabase(setUp.databaseUrl());
      state = await schemaState(db.sql);
    }
    reached.isEmpty = state.applied === 0;
    if (state.applied === state.known) reached.installation = await readInstallation(db.sql);
    return migrations(state, await serverFacts(db.sql));
  });
}

async function examineRedis(list: Checklist, setUp: SetUp, reached: Reached): Promise<void> {
  await list.check("redis", async () => {
    const options = { enableOfflineQueue: false, commandTimeout: REDIS_TIMEOUT_MS };
    reached.redis = await connectRedis(setUp.redisUrl(), setUp.log, options);
    return redisServer(reached.redis);
  });
  const { redis, config, installation, isEmpty } = reached;
  if (!redis) return list.skip(["redis_eviction", "redis_persistence", "redis_prefix"], "It needs Redis.");

  await list.check("redis_eviction", () => redisEviction(redis));
  await list.check("redis_persistence", () => redisPersistence(redis));
  await list.check("redis_prefix", () =>
    config && (installation || isEmpty)
      ? redisPrefix(redis, keysOf(config.redisPrefix), installation?.id)
      : skipped("It needs the config and the database."),
  );
}

const NEEDS_DATABASE = "It needs a database at this version.";

async function examineWork(list: Checklist, { env }: SetUp, reached: Reached): Promise<void> {
  const { config, db, installation, redis } = reached;
  if (!db || !installation) return list.skip(["workers", "alerts"], NEEDS_DATABASE);
  await list.check("workers", () => Promise.all(QUEUES.map((queue) => workers(db, installation, queue))));
  await list.check("alerts", () =>
    config ? alerts({ config, db, installation, redis, env }) : skipped("It needs the config."),
  );
}

async function examineKeys(list: Checklist, setUp: SetUp, reached: Reached): Promise<void> {
  const { env, log, live } = setUp;
  const { config, installation, redis } = reached;
  if (!config) return list.skip(live ? ["keys", "live"] : ["keys"], "It needs the config.");

  const marked = installation?.mode ?? null;
  for (const model of modelsToCheck(config)) {
    const hasKey = await list.check("keys", () => key(model.provider, { config, env, marked, needed: live }));
    if (!live) continue;
    await list.check("live", async () => {
      if (!hasKey || !installation || !redis) return skipped("It needs the key, the database and Redis.");
      const urls = { databaseUrl: setUp.databaseUrl(), redisUrl: setUp.redisUrl() };
      const system = await openSystem({ config, log, ...urls });
      return liveCall(system, model, env).finally(() => {
        // The call marks a database that had no mark.
        reached.installation = system.installation;
        return system.close();
      });
    });
  }
}

async function examineProviders(list: Checklist, { db, installation, config }: Reached): Promise<void> {
  await list.check("providers", async () =>
    db && installation
      ? (await (config ? providerStates({ db, config }) : readProviders(db.sql))).map(closure)
      : skipped(NEEDS_DATABASE),
  );
}
