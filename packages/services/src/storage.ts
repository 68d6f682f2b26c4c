import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, readFile, realpath, symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type Account, canEnter } from "./account.ts";
import { makeFolder, newFolder } from "./homes.ts";
import { hireJanitor, type Janitor } from "./janitor.ts";
import { lock } from "./lock.ts";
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
