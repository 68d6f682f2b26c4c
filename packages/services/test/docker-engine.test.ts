import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { dockerAnswers } from "../src/docker.ts";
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
