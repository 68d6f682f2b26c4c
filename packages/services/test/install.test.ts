import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { installProgram } from "../src/install.ts";
import { findProgram } from "../src/programs.ts";
import { redis } from "../src/redis.ts";
import { quiet, scratchFolder, writeScript } from "./support.ts";

// A program name that no machine has, and a PATH with only the package managers that a test writes.
const service = { ...redis, programNames: ["absent-server"] };
const request = { ...quiet, service, account: undefined };
const startedIn = process.cwd();
let bin = "";

const reports = (version) => `echo "Redis server v=${version}"`;

const installsInto = (prefix) => `
/bin/mkdir -p "${prefix}/bin"
printf '#!/bin/sh\\n%s\\n' '${reports("8.0.0")}' > "${prefix}/bin/absent-server"
/bin/chmod +x "${prefix}/bin/absent-server"`;

beforeEach(() => {
  process.chdir(scratchFolder());
  bin = scratchFolder();
  vi.stubEnv("PATH", bin);
});

afterEach(() => {
  process.chdir(startedIn);
  vi.unstubAllEnvs();
});

test.each([
  ["5.9.9", false],
  ["6.0.16", false],
  ["6.2.0", true],
  ["10.0.0", true],
])("Redis %s on the PATH counts: %s", async (version, counts) => {
  writeScript(join(bin, "absent-server"), reports(version));
  expect((await findProgram(service, undefined)) !== undefined).toBe(counts);
});

test("an install is announced, and found again by the next run", async () => {
  writeScript(join(bin, "micromamba"), installsInto("$4"));
  const announce = vi.fn();
  const program = await installProgram({ ...request, announce });
  expect(announce).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("redis-server with micromamba"));
  expect(await findProgram(service, undefined)).toEqual(program);
});

test("a failed install is removed, and the next manager is tried", async () => {
  writeScript(join(bin, "micromamba"), `${installsInto("$4")}\nexit 1`);
  writeScript(join(bin, "conda"), installsInto("$4"));
  const program = await installProgram(request);
  expect(readdirSync(".worthit/programs")).toEqual([program.path.split("/").at(-4)]);
});

test("an install that never finished is not used", async () => {
  mkdirSync(".worthit/programs/redis-cut/env/bin", { recursive: true });
  writeScript(".worthit/programs/redis-cut/env/bin/absent-server", reports("8.0.0"));
  expect(await findProgram(service, undefined)).toBeUndefined();
});

test("when nothing works, the error gives the command and the manager's own words", async () => {
  writeScript(join(bin, "apt-get"), "echo the network is down; exit 100");
  await expect(installProgram(request)).rejects.toThrow(
    /Redis 6\.2 or later.*(apt-get install redis-server|brew install redis).*the network is down/s,
  );
});
