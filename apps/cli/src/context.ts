import {
  type Books,
  type Config,
  ConfigError,
  createLog,
  type Log,
  openBooks,
  openSystem,
  type System,
} from "@worthit/engine/runtime";
import { findConfig, loadConfig } from "@worthit/sdk/config";
import type { Command } from "commander";
import { urlOf } from "./environment.ts";
import { runningDev } from "./local/dev-file.ts";

export function configFileOf(command: Command): string | undefined {
  const { DATABASE_URL, REDIS_URL, WORTHIT_CONFIG } = process.env;
  const ofDev = DATABASE_URL || REDIS_URL ? undefined : runningDev()?.WORTHIT_CONFIG;
  return findConfig(command.optsWithGlobals().config ?? (WORTHIT_CONFIG || ofDev));
}

export const configOf = (command: Command): Promise<Config> => loadConfig(configFileOf(command), process.env);

const LEVELS = ["debug", "info", "warn", "error", "silent"];

export function logAt(usualLevel: "info" | "warn"): Log {
  const level = process.env.WORTHIT_LOG_LEVEL || usualLevel;
  if (!LEVELS.includes(level))
    throw new ConfigError(`WORTHIT_LOG_LEVEL should be one of ${LEVELS.join(", ")}.`);
  return createLog(level);
}

export const connect = (config: Config, log: Log): Promise<System> =>
  openSystem({ config, log, databaseUrl: urlOf("DATABASE_URL"), redisUrl: urlOf("REDIS_URL") });

/** For a command that only reads, and so needs no Redis. */
export async function withBooks(command: Command, work: (books: Books) => Promise<void>): Promise<void> {
  const books = await openBooks({
    config: await configOf(command),
    log: logAt("warn"),
    databaseUrl: urlOf("DATABASE_URL"),
  });
  await work(books).finally(books.close);
}

export async function withSystem(command: Command, work: (system: System) => Promise<void>): Promise<void> {
  const system = await connect(await configOf(command), logAt("warn"));
  await work(system).finally(system.close);
}
