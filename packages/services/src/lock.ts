import { randomUUID } from "node:crypto";
import { readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { uptime } from "node:os";
import { join } from "node:path";
import { hireJanitor, type Janitor } from "./janitor.ts";

/**
 * Each contender leaves its claim first and looks for others after, so two can never both win. A claim
 * names its janitor, which outlives a killed command for as long as the server takes to shut down.
 */
export async function lock(folder: string, name: string): Promise<Janitor> {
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
