import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, readFile, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import pRetry from "p-retry";
import { LOOPBACK, onFreePort } from "./port.ts";
import type { Storage } from "./storage.ts";
import { supervise } from "./supervise.ts";
import type { Instance, Service } from "./types.ts";

const PING_TIMEOUT_MS = 2_000;
const START_TIMEOUT_MS = 120_000;
const POLL_MS = 200;
const STOP_SECONDS = 20;

/** Run under the watchdog, this removes the container when it is told to, and also if this process is killed. */
const REMOVE_ON_TERM = `trap 'docker stop -t ${STOP_SECONDS} "$1"; docker rm --force --volumes "$1"; exit' TERM
while :; do sleep 1; done`;

/** Only an engine on this machine counts: a remote one could not publish a port on our loopback. */
export async function dockerAnswers(): Promise<boolean> {
  const answers = await Promise.all(localSockets().map(ping));
  return answers.includes(true);
}

function localSockets(): string[] {
  const { DOCKER_HOST, XDG_RUNTIME_DIR } = process.env;
  if (DOCKER_HOST) return DOCKER_HOST.startsWith("unix://") ? [DOCKER_HOST.slice("unix://".length)] : [];
  const folders = [
    "/var/run",
    XDG_RUNTIME_DIR,
    join(homedir(), ".docker/run"),
    join(homedir(), ".docker/desktop"),
  ];
  return folders.flatMap((folder) => (folder ? [join(folder, "docker.sock")] : []));
}

function ping(socketPath: string): Promise<boolean> {
  return new Promise((resolve) => {
    const request = {
      socketPath,
      path: "/_ping",
      agent: false,
      signal: AbortSignal.timeout(PING_TIMEOUT_MS),
    };
    get(request, (response) => resolve(response.resume().statusCode === 200)).on("error", () =>
      resolve(false),
    );
  });
}

const volumeFile = (folder: string): string => join(folder, "volume");

export const hasVolume = (folder: string): boolean => existsSync(volumeFile(folder));

const run = promisify(execFile);

export async function startContainer(service: Service, setup: Storage): Promise<Instance> {
  const recipe = service.container(setup);
  // The password reaches the container through the environment, so that it is on no command line.
  const env = { ...process.env, ...recipe.env };
  const docker = (...args: string[]) => run("docker", args, { env });
  const volume = hasVolume(setup.folder)
    ? await readFile(volumeFile(setup.folder), "utf8")
    : `worthit-${service.id}-${randomUUID()}`;

  return onFreePort(async (port) => {
    const name = `worthit-${service.id}-${randomUUID()}`;
    const watchdog = supervise(
      { path: "/bin/sh", args: ["-c", REMOVE_ON_TERM, "worthit-container", name], env },
      { logFile: join(setup.folder, "container.log"), janitor: setup.janitor },
    );
    async function resume(): Promise<void> {
      await docker("start", name);
      const patience = {
        retries: START_TIMEOUT_MS / POLL_MS,
        minTimeout: POLL_MS,
        factor: 1,
        maxRetryTime: START_TIMEOUT_MS,
      };
      await pRetry(() => docker("exec", name, "sh", "-c", recipe.readyCommand), patience);
    }
    try {
      await docker(
        ...["create", "--name", name, "--publish", `${LOOPBACK}:${port}:${recipe.port}`],
        ...Object.keys(recipe.env).flatMap((variable) => ["--env", variable]),
        ...(setup.persistent ? ["--volume", `${volume}:${recipe.dataPath}`] : []),
        recipe.image,
        ...recipe.command,
      );
      for (const { content, target } of recipe.files) {
        const file = join(setup.folder, basename(target));
        await writeFile(file, content);
        await chmod(file, 0o644);
        await docker("cp", file, `${name}:${target}`);
      }
      await resume();
    } catch (error) {
      await watchdog.stop();
      throw error;
    }
    if (setup.persistent) await writeFile(volumeFile(setup.folder), volume);
    const stopWithin = async (seconds: number): Promise<void> =>
      void (await docker("stop", "-t", `${seconds}`, name));
    return {
      port,
      resume,
      kill: () => stopWithin(0),
      halt: () => stopWithin(STOP_SECONDS),
      stop: watchdog.stop,
    };
  });
}
