import { randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, readdir, readFile, realpath, rm, stat, symlink, writeFile } from "node:fs/promises";
import { uptime } from "node:os";
import { join, resolve } from "node:path";
import { type Account, canEnter } from "./account.ts";
import { makeFolder, newFolder } from "./homes.ts";
import { hireJanitor, type Janitor } from "./janitor.ts";
import type { Service, ServiceOptions, Setup } from "./types.ts";

/** A server's folder, for this run alone. The janitor removes a throw-away folder, or a kept one's lock. */
export interface Storage extends Setup {
  janitor: Janitor;
}

export async function openStorage(
  service: Service,
  account: Account | undefined,
  { dataDir, announce }: ServiceOptions,
): Promise<Storage> {
  if (dataDir === undefined) {
    const folder = await newFolder("tmp", service.id, account);
    return { folder, password: newPassword(), persistent: false, janitor: await hireJanitor(folder) };
  }

  const parent = resolve(dataDir);
  await makeFolder(parent);
  const janitor = await lock(parent, service.id);
  try {
    const path = join(parent, service.id);
    if (!existsSync(path)) {
      if (await canEnter(account, parent)) await makeServerFolder(path, account);
      else
        announce(
          `${service.name} cannot reach ${parent}; its data is in ${await linkOut(path, service, account)}.`,
        );
    }
    const folder = await realpath(path);
    return { folder, password: await keptPassword(folder), persistent: true, janitor };
  } catch (error) {
    await janitor.remove();
    throw error;
  }
}

async function makeServerFolder(path: string, account: Account | undefined): Promise<void> {
  await mkdir(path, { mode: 0o700 });
  if (account) await chmod(path, 0o711);
}

/** A link to a new folder rather than a fixed path, so that deleting the data folder still starts afresh. */
async function linkOut(path: string, service: Service, account: Account | undefined): Promise<string> {
  const folder = await newFolder("data", service.id, account);
  await symlink(folder, path);
  return folder;
}

async function keptPassword(folder: string): Promise<string> {
  const file = join(folder, "password");
  const kept = existsSync(file) ? await readFile(file, "utf8") : "";
  if (kept) return kept;
  const password = newPassword();
  await writeFile(file, password, { mode: 0o600 });
  return password;
}

const newPassword = (): string => randomBytes(16).toString("hex");

/**
 * Each process writes its claim first and looks for other claims afterwards, so two can never both win. A claim
 * names its janitor, which outlives a killed command until the server has shut down.
 */
async function lock(folder: string, name: string): Promise<Janitor> {
  const prefix = `${name}.lock.`;
  const mine = join(folder, prefix + randomUUID());
  const janitor = await hireJanitor(mine);
  try {
    await writeFile(mine, String(janitor.pid));
    const claims = (await readdir(folder)).filter((file) => file.startsWith(prefix));
    for (const claim of claims.map((file) => join(folder, file))) {
      if (claim === mine) continue;
      if (await isLive(claim)) {
        throw new Error(
          `${folder} is in use by another run. Stop that run; if there is none, delete ${claim}.`,
        );
      }
      await rm(claim, { force: true });
    }
    return janitor;
  } catch (error) {
    await janitor.remove();
    throw error;
  }
}

async function isLive(claim: string): Promise<boolean> {
  try {
    // After a reboot, the same process id means another process.
    if ((await stat(claim)).mtimeMs < Date.now() - uptime() * 1000) return false;
    const pid = await readFile(claim, "utf8");
    const isBeingWritten = pid === "";
    return isBeingWritten || process.kill(Number(pid), 0);
  } catch (error) {
    return error instanceof Error && "code" in error && error.code === "EPERM";
  }
}
