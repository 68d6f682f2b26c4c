import { access, chmod, constants, mkdir, mkdtemp } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { type Account, canEnter, isRoot } from "./account.ts";

/** Where programs and data may go, best first. */
export function homes(): string[] {
  return [resolve(".worthit"), isRoot() ? "/var/lib/worthit" : join(homedir(), ".cache", "worthit")];
}

/** Makes a folder of its own in the first home that we can write to and the account can reach. */
export async function newFolder(
  area: "programs" | "tmp" | "data",
  prefix: string,
  account: Account | undefined,
): Promise<string> {
  for (const home of homes()) {
    const parent = join(home, area);
    if (await isUsable(parent, account)) {
      const folder = await mkdtemp(join(parent, `${prefix}-`));
      if (account) await chmod(folder, 0o711);
      return folder;
    }
  }
  throw new Error(
    `Cannot keep files in ${homes().join(" or ")}. Run this in a folder that you can write to.`,
  );
}

async function isUsable(folder: string, account: Account | undefined): Promise<boolean> {
  try {
    await makeFolder(folder);
    await access(folder, constants.W_OK);
    return await canEnter(account, folder);
  } catch {
    return false;
  }
}

/** Like `mkdir -p`, but a strict umask does not shut Postgres's account out of the folders that it makes. */
export async function makeFolder(folder: string): Promise<void> {
  const first = await mkdir(folder, { recursive: true });
  if (first === undefined) return;
  for (let made = folder; made.length >= first.length; made = dirname(made)) await chmod(made, 0o755);
}
