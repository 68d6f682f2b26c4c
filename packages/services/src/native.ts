import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Account } from "./account.ts";
import { onFreePort } from "./port.ts";
import type { Storage } from "./storage.ts";
import { type Command, logTail, runToEnd, type Supervised, supervise } from "./supervise.ts";
import type { Instance, Program, Service } from "./types.ts";

const READY_TIMEOUT_MS = 120_000;
const POLL_MS = 20;

export async function startNative(
  service: Service,
  program: Program,
  account: Account | undefined,
  storage: Storage,
): Promise<Instance> {
  const logFile = join(storage.folder, "server.log");
  const supervision = { logFile, account, janitor: storage.janitor, stopSignals: service.stopSignals };
  const setup = { ...storage, program, account, run: (command: Command) => runToEnd(command, supervision) };
  await service.prepare?.(setup);

  const launch = async (port: number) => {
    const child = supervise(await service.command(setup, port), supervision);
    if (await becomesReady(child, logFile)) return child;
    await child.stop();
    throw new Error(`${service.name} (${program.path}) did not start:\n${await logTail(logFile)}`);
  };

  return onFreePort(async (port) => {
    let child = await launch(port);
    return {
      port,
      halt: () => child.stop(),
      stop: () => child.stop(),
      async resume() {
        if (!child.isRunning()) child = await launch(port);
      },
    };
  });
}

/** Reads the log rather than connecting, since an answer on the port might be a stranger's. */
async function becomesReady(child: Supervised, logFile: string): Promise<boolean> {
  const deadline = performance.now() + READY_TIMEOUT_MS;
  while (child.isRunning() && performance.now() < deadline) {
    if (/ready to accept connections/i.test(await readFile(logFile, "utf8"))) return true;
    await delay(POLL_MS);
  }
  return false;
}
