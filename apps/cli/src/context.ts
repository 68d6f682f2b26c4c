import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { type Config, type Log, openStore, openSystem, type Store, type System } from "@worthit/cases";
import { decodeText } from "@worthit/files";
import { ConfigError } from "@worthit/flow";
import { PROVIDERS } from "@worthit/providers";
import { findConfig, loadConfig } from "@worthit/sdk/config";
import { createLog } from "@worthit/telemetry";
import type { Command } from "commander";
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

export const connect = (config: Config, log: Log, readOnly = false): Promise<System> =>
  openSystem({ config, log, readOnly, databaseUrl: urlOf("DATABASE_URL"), redisUrl: urlOf("REDIS_URL") });

type Work = (store: Store) => Promise<void>;

/** For a command that moves no case, and so needs no Redis. */
export async function withStore(command: Command, work: Work, readOnly = false): Promise<void> {
  const config = await configOf(command);
  const store = await openStore({ config, log: logAt("warn"), databaseUrl: urlOf("DATABASE_URL"), readOnly });
  await work(store).finally(store.close);
}

/** For a command that only reads. */
export const withReader = (command: Command, work: Work): Promise<void> => withStore(command, work, true);

export async function withSystem(
  command: Command,
  work: (system: System) => Promise<void>,
  readOnly = false,
): Promise<void> {
  const system = await connect(await configOf(command), logAt("warn"), readOnly);
  await work(system).finally(system.close);
}

/** Loads the .env file. A variable that is already set wins over the file, even if it is empty. */
export function loadDotEnv(): void {
  if (!existsSync(".env")) return;
  for (const [name, value] of Object.entries(parseEnv(decodeText(readFileSync(".env")))))
    process.env[name] ??= value;
}

const SCHEMES = { DATABASE_URL: /^postgres(ql)?:\/\//, REDIS_URL: /^rediss?(\+sentinel|\+cluster)?:\/\// };
const EXAMPLES = {
  DATABASE_URL: "postgres://user:password@host:5432/worthit",
  REDIS_URL: "redis://host:6379",
};

/** From the environment, or else, if that has neither URL, from the `dev` that runs in this folder. */
export function urlOf(name: keyof typeof SCHEMES): string {
  const { DATABASE_URL, REDIS_URL } = process.env;
  const url = DATABASE_URL || REDIS_URL ? process.env[name] : runningDev()?.[name];
  if (!url)
    throw new ConfigError(
      `${name} is not set. Set it, here or in .env, or run "worthit dev" in this folder.`,
    );
  if (!SCHEMES[name].test(url)) throw new ConfigError(`${name} should look like ${EXAMPLES[name]}`);
  return url;
}

/** A command that joins a simulated `dev` asks its simulator, whatever keys the environment has. */
export function providerEnvironment(): NodeJS.ProcessEnv {
  const { DATABASE_URL, REDIS_URL } = process.env;
  const simulator = DATABASE_URL || REDIS_URL ? undefined : runningDev()?.simulator;
  if (!simulator) return process.env;
  const prefixes = Object.values(PROVIDERS).map(({ envPrefix }) => envPrefix);
  const others = Object.entries(process.env).filter(
    ([name]) => !prefixes.some((prefix) => name.startsWith(prefix)),
  );
  return { ...Object.fromEntries(others), ...simulator };
}
