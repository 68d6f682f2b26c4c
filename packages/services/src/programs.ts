import { execFile } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Account } from "./account.ts";
import { homes } from "./homes.ts";
import type { Program, Service } from "./types.ts";

/** Written last, so that an install that was cut short is never used. */
export const INSTALLED_MARKER = "installed";

const USUAL_PLACES = [
  "/usr/lib/postgresql/*/bin",
  "/usr/pgsql-*/bin",
  "/usr/libexec/postgresql*",
  "/usr/local/pgsql/bin",
  "/opt/homebrew/bin",
  "/opt/homebrew/opt/postgresql*/bin",
  "/usr/local/opt/postgresql*/bin",
  "/home/linuxbrew/.linuxbrew/bin",
  "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
  "/opt/local/lib/postgresql*/bin",
  "/Applications/Postgres.app/Contents/Versions/*/bin",
  join(homedir(), ".local/bin"),
  "/usr/local/bin",
  "/usr/bin",
];

export function findOnPath(name: string): string | undefined {
  return pathFolders()
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

export async function findProgram(
  service: Service,
  account: Account | undefined,
): Promise<Program | undefined> {
  const folders = [...pathFolders(), ...USUAL_PLACES.flatMap((place) => expand("/", place))];
  const installs = homes()
    .flatMap((home) => expand(home, `programs/${service.id}-*/${INSTALLED_MARKER}`))
    .map((marker) => dirname(marker));
  const candidates = [
    ...programsIn(folders, service, {}),
    ...installs.flatMap((install) => installedPrograms(install, service)),
  ];
  return firstUsable(candidates, service, account);
}

/** The programs of a private install: a conda prefix in `env`, or Debian packages unpacked in `root`. */
export function installedPrograms(install: string, service: Service): Program[] {
  const libraries = ["root/usr/lib/*-linux-*", "root/lib/*-linux-*", "root/usr/lib"];
  const unpacked = ["root/usr/lib/postgresql/*/bin", "root/usr/bin"];
  return [
    ...programsIn([join(install, "env/bin")], service, {}),
    ...programsIn(
      unpacked.flatMap((pattern) => expand(install, pattern)),
      service,
      { LD_LIBRARY_PATH: libraries.flatMap((pattern) => expand(install, pattern)).join(delimiter) },
    ),
  ];
}

export async function firstUsable(
  candidates: Program[],
  service: Service,
  account: Account | undefined,
): Promise<Program | undefined> {
  for (const program of candidates) {
    if (await isUsable(program, service, account)) return program;
  }
  return undefined;
}

/** Asks as the account that will run it, since a program in root's home is out of that account's reach. */
async function isUsable(program: Program, service: Service, account: Account | undefined): Promise<boolean> {
  const options = { ...account, cwd: "/", env: program.env, timeout: 10_000 };
  const answer = await promisify(execFile)(program.path, ["--version"], options).catch(() => undefined);
  const version = answer?.stdout.match(/(?:\) |v=)(\d+)(?:\.(\d+))?/);
  if (!version) return false;
  const { major, minor } = service.minimumVersion;
  return Number(version[1]) > major || (Number(version[1]) === major && Number(version[2] ?? 0) >= minor);
}

function programsIn(folders: string[], service: Service, env: Record<string, string>): Program[] {
  // Servers get none of the caller's environment, where PGPORT or PGDATA would redirect them.
  const cleanEnv = { PATH: process.env.PATH ?? "", LC_ALL: "C", ...env };
  return folders
    .flatMap((folder) => service.programNames.map((name) => join(folder, name)))
    .filter((path) => existsSync(path))
    .map((path) => ({ path, env: cleanEnv }));
}

/** Another program of the same installation, even if only this one is linked onto the PATH. */
export function sibling(program: Program, name: string): string {
  return join(dirname(realpathSync(program.path)), name);
}

function pathFolders(): string[] {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder));
}

/** The existing paths under `base` that match a pattern with stars, highest version first. Node 20 has no glob. */
function expand(base: string, pattern: string): string[] {
  return pattern
    .split("/")
    .reduce((paths, part) => paths.flatMap((path) => matches(path, part)), [base])
    .filter((path) => existsSync(path));
}

function matches(folder: string, part: string): string[] {
  if (!part.includes("*")) return [join(folder, part)];
  const wanted = new RegExp(`^${part.replaceAll("*", ".*")}$`);
  try {
    return readdirSync(folder)
      .filter((name) => wanted.test(name))
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}
