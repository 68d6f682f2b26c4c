import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";

/** A process that removes a path once nobody uses it, however this process ends. */
export interface Janitor {
  pid: number;
  /** The path stays while any process holds this pipe open. */
  lease: Writable;
  remove(): Promise<void>;
  keep(): Promise<void>;
}

const SCRIPT = 'read -r verdict; [ "$verdict" = keep ] || rm -rf -- "$1"';

export async function hireJanitor(path: string): Promise<Janitor> {
  const child = spawn("/bin/sh", ["-c", SCRIPT, "worthit-janitor", path], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  await once(child, "spawn");
  if (child.pid === undefined) throw new Error("Could not start /bin/sh.");
  const exited = once(child, "exit");
  // A broken pipe only says that the janitor has gone already.
  child.stdin.on("error", () => {});

  const dismiss = async (verdict: string) => {
    if (child.stdin.writable) child.stdin.end(`${verdict}\n`);
    await exited;
  };
  return { pid: child.pid, lease: child.stdin, remove: () => dismiss("remove"), keep: () => dismiss("keep") };
}
