import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";

const FILE = ".worthit/dev.json";

const Dev = z.object({
  pid: z.int(),
  DATABASE_URL: z.string(),
  REDIS_URL: z.string(),
  WORTHIT_CONFIG: z.string().optional(),
  /**
   * The providers' variables of a simulated `dev`. A live one has none, since real keys are never written to disk.
   */
  simulator: z.record(z.string(), z.string().optional()).optional(),
});
type Dev = z.infer<typeof Dev>;

/** How to join the `dev` that runs in this folder, if one does. */
export function runningDev(): Dev | undefined {
  try {
    const dev = Dev.parse(JSON.parse(readFileSync(FILE, "utf8")));
    process.kill(dev.pid, 0);
    return dev;
  } catch {
    return undefined;
  }
}

export function announceDev(dev: Omit<Dev, "pid">): () => void {
  mkdirSync(dirname(FILE), { recursive: true });
  writeFileSync(FILE, JSON.stringify({ pid: process.pid, ...dev }), { mode: 0o600 });
  return () => rmSync(FILE, { force: true });
}
