import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { get } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { LOOPBACK, onFreePort } from "./port.ts";
import type { Instance, Service, Setup } from "./types.ts";

const PING_TIMEOUT_MS = 2_000;
const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 30_000;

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

export async function startContainer(service: Service, setup: Setup): Promise<Instance> {
  const { GenericContainer, Wait, getContainerRuntimeClient } = await import("testcontainers");
  const recipe = service.container(setup);
  const client = await getContainerRuntimeClient();
  const volume = hasVolume(setup.folder)
    ? await readFile(volumeFile(setup.folder), "utf8")
    : `worthit-${service.id}-${randomUUID()}`;

  // testcontainers publishes on every interface and has no option for it.
  class LoopbackContainer extends GenericContainer {
    withLoopbackPort(port: number): this {
      this.withExposedPorts({ container: recipe.port, host: port });
      this.hostConfig.PortBindings = {
        [`${recipe.port}/tcp`]: [{ HostIp: LOOPBACK, HostPort: String(port) }],
      };
      return this;
    }
  }

  return onFreePort(async (port) => {
    const container = await new LoopbackContainer(recipe.image)
      .withLoopbackPort(port)
      .withCommand(recipe.command)
      .withEnvironment(recipe.env)
      .withCopyContentToContainer(recipe.files)
      .withBindMounts(setup.persistent ? [{ source: volume, target: recipe.dataPath }] : [])
      .withWaitStrategy(Wait.forSuccessfulCommand(recipe.readyCommand))
      .withStartupTimeout(START_TIMEOUT_MS)
      .start();
    if (setup.persistent) await writeFile(volumeFile(setup.folder), volume);

    const handle = client.container.getById(container.getId());
    return {
      port,
      kill: () => client.container.stop(handle, { timeout: 0 }),
      halt: () => client.container.stop(handle, { timeout: STOP_TIMEOUT_MS }),
      async resume() {
        if (!(await client.container.inspect(handle)).State.Running) await container.restart();
      },
      async stop() {
        await container.stop({ timeout: STOP_TIMEOUT_MS });
      },
    };
  });
}
