import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { dockerAnswers, startContainer } from "../src/docker.ts";
import { redis } from "../src/redis.ts";
import { openStorage } from "../src/storage.ts";
import { scratchFolder } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

test("Docker counts only when its engine answers", async () => {
  const socket = join(scratchFolder(), "engine.sock");
  vi.stubEnv("DOCKER_HOST", `unix://${socket}`);
  expect(await dockerAnswers()).toBe(false);

  let status = 500;
  const engine = createServer((_, response) => response.writeHead(status).end()).listen(socket);
  onTestFinished(() => void engine.close());
  await once(engine, "listening");
  expect(await dockerAnswers()).toBe(false);

  status = 200;
  expect(await dockerAnswers()).toBe(true);
});

test("a container is published on loopback, keeps its password off the command line, and is removed", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "docker"), `#!/bin/sh\necho "$@" >> "${folder}/calls"`, { mode: 0o755 });
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  const storage = await openStorage(redis, undefined, { announce() {} });
  onTestFinished(storage.janitor.remove);
  const { port, stop } = await startContainer(redis, storage);
  await stop();

  const calls = readFileSync(join(folder, "calls"), "utf8");
  expect(calls.match(/^\w+/gm)).toEqual(["create", "cp", "start", "exec", "stop", "rm"]);
  expect(calls).toContain(`--publish 127.0.0.1:${port}:6379`);
  expect(calls).not.toContain(storage.password);
});
