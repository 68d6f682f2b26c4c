import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type Account, unprivilegedAccount } from "./account.ts";
import { dockerAnswers, hasVolume, startContainer } from "./docker.ts";
import { installProgram } from "./install.ts";
import { onFreePort } from "./port.ts";
import { findProgram } from "./programs.ts";
import { openStorage, type Storage } from "./storage.ts";
import { type Command, logTail, runToEnd, type Supervised, supervise } from "./supervise.ts";
import type { Instance, Program, Server, Service, ServiceOptions } from "./types.ts";

export async function startServer(service: Service, options: ServiceOptions): Promise<Server> {
  if (process.platform === "win32")
    throw new Error("Private servers need Linux or macOS. On Windows, use WSL.");
  const account = service.refusesRoot ? await unprivilegedAccount() : undefined;
  const storage = await openStorage(service, account, options);
  try {
    const instance = await startInstance(service, account, storage, options);
    return serverOf(service, instance, storage);
  } catch (error) {
    await storage.janitor.remove();
    throw error;
  }
}

async function startInstance(
  service: Service,
  account: Account | undefined,
  storage: Storage,
  { announce }: ServiceOptions,
): Promise<Instance> {
  // Kept data stays with the kind of server that wrote it; the other kind would start empty.
  if (hasVolume(storage.folder)) {
    if (await dockerAnswers()) return startContainer(service, storage);
    throw new Error(
      `${service.name}'s data is in a Docker volume. Start Docker, or delete ${storage.folder}.`,
    );
  }
  const hasNativeData = existsSync(join(storage.folder, "data"));

  const found = await findProgram(service, account);
  if (!found && !hasNativeData && (await dockerAnswers())) {
    announce(`${service.name} was not found. Starting ${service.container(storage).image} in Docker.`);
    try {
      return await startContainer(service, storage);
    } catch (error) {
      announce(`Docker could not start ${service.name}: ${error instanceof Error ? error.message : error}`);
    }
  }
  return startNative(
    service,
    found ?? (await installProgram({ service, account, announce })),
    account,
    storage,
  );
}

function serverOf(service: Service, instance: Instance, storage: Storage): Server {
  let stopped: Promise<void> | undefined;
  let last: Promise<unknown> = Promise.resolve();

  // Actions run one at a time, since a stop that overtook a resume would leave the resumed server running.
  const inTurn = (action: () => Promise<void>): Promise<void> => {
    if (stopped) return Promise.reject(new Error(`${service.name} has been stopped for good.`));
    const result = last.then(action);
    last = result.catch(() => {});
    return result;
  };

  return {
    url: service.url(storage.password, instance.port),
    halt: () => inTurn(instance.halt),
    kill: () => inTurn(instance.kill),
    resume: () => inTurn(instance.resume),
    stop() {
      stopped ??= inTurn(() => instance.stop().finally(storage.janitor.remove));
      return stopped;
    },
  };
}

const READY_TIMEOUT_MS = 120_000;
const POLL_MS = 20;

async function startNative(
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
      kill: () => child.kill(),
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
