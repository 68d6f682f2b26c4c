import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { Account } from "./account.ts";
import type { Janitor } from "./janitor.ts";

export interface Command {
  path: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

export interface Supervision {
  logFile: string;
  janitor: Janitor;
  account?: Account | undefined;
  stopSignals?: string[];
}

export interface Supervised {
  /** Resolves to whether the command succeeded. */
  exited: Promise<boolean>;
  isRunning(): boolean;
  stop(): Promise<void>;
  kill(): Promise<void>;
}

const STOP_TIMEOUT_MS = 30_000;
const RUN_TIMEOUT_MS = 600_000;

// Standard input is a pipe from this process, which the kernel closes even after a SIGKILL.
const WATCHDOG = `
signals=$1; shift
umask 022
exec 4<&0
"$@" 4<&- &
child=$!
{ read -r _ <&4; for signal in $signals; do kill -s $signal $child; done; } 2>/dev/null &
wait $child
status=$?
trap '' TERM
kill -s TERM 0
wait
exit $status`;

/** Runs a command in its own session, where Ctrl-C does not reach it, for no longer than this process lives. */
export function supervise(command: Command, supervision: Supervision): Supervised {
  const { logFile, janitor, account, stopSignals = ["TERM"] } = supervision;
  const log = openSync(logFile, "w", 0o600);
  const args = ["-c", WATCHDOG, "worthit-watchdog", stopSignals.join(" "), command.path, ...command.args];
  const child = spawn("/bin/sh", args, {
    ...account,
    cwd: "/",
    env: command.env,
    detached: true,
    stdio: ["pipe", log, log, janitor.lease],
  });
  closeSync(log);

  const isRunning = () => child.exitCode === null && child.signalCode === null;
  const exited = new Promise<boolean>((resolve) => {
    child.once("exit", (code) => resolve(code === 0));
    child.once("error", () => resolve(false));
  });
  const killGroup = () => child.pid !== undefined && isRunning() && process.kill(-child.pid, "SIGKILL");

  return {
    exited,
    isRunning,
    async kill() {
      killGroup();
      await exited;
    },
    async stop() {
      child.stdin?.destroy();
      const timer = setTimeout(killGroup, STOP_TIMEOUT_MS);
      await exited;
      clearTimeout(timer);
    },
  };
}

export async function runToEnd(command: Command, supervision: Supervision): Promise<void> {
  const child = supervise(command, supervision);
  const timer = setTimeout(child.stop, RUN_TIMEOUT_MS);
  const succeeded = await child.exited;
  clearTimeout(timer);
  if (!succeeded) throw new Error(`${basename(command.path)} failed:\n${await logTail(supervision.logFile)}`);
}

export async function logTail(logFile: string): Promise<string> {
  return (await readFile(logFile, "utf8")).trim().split("\n").slice(-12).join("\n");
}
