import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { decodeText } from "@worthit/engine";
import { ConfigError } from "@worthit/engine/runtime";
import { runningDev } from "./local/dev-file.ts";

/** What is already set, even to nothing, wins over the file. */
export function loadDotEnv(): void {
  if (!existsSync(".env")) return;
  for (const [name, value] of Object.entries(parseEnv(decodeText(readFileSync(".env")))))
    process.env[name] ??= value;
}

const SCHEMES = { DATABASE_URL: /^postgres(ql)?:\/\//, REDIS_URL: /^rediss?:\/\// };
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
  const others = Object.entries(process.env).filter(([name]) => !/^(TYPESAFE|ANTHROPIC)_/.test(name));
  return { ...Object.fromEntries(others), ...simulator };
}
