import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startRedis, startServices } from "../src/index.ts";
import { command, query, quiet, scratchFolder, stoppedAfterTest } from "./support.ts";

test("a data folder serves one run at a time and keeps its data for the next", async () => {
  const options = { ...quiet, dataDir: join(scratchFolder(), "dev") };
  const first = await stoppedAfterTest(startServices(options));
  await expect(startServices(options)).rejects.toThrow(`${options.dataDir} is in use by another run`);
  await query(first.databaseUrl, "create table notes as select 'kept' as text");
  await command(first.redisUrl, "set", "note", "kept");
  await first.stop();

  const second = await stoppedAfterTest(startServices(options));
  expect(await query(second.databaseUrl, "select text from notes")).toEqual([{ text: "kept" }]);
  expect(await command(second.redisUrl, "get", "note")).toBe("kept");
  expect(await command(second.redisUrl, "info", "persistence")).toContain("aof_enabled:1");
});

test("the lock of a dead run is cleared", async () => {
  const dataDir = scratchFolder();
  const claim = join(dataDir, "redis.lock.left-behind");
  writeFileSync(claim, String(spawnSync("true").pid));
  await stoppedAfterTest(startRedis({ ...quiet, dataDir }));
  expect(existsSync(claim)).toBe(false);
});
