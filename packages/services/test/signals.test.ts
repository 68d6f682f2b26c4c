import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { command, listens, query } from "./support.ts";

test("servers outlast a Ctrl-C, and end with their owner even when it is killed", async () => {
  const owner = fork(new URL("owner.ts", import.meta.url), { detached: true, execArgv: ["--import", "tsx"] });
  onTestFinished(() => void owner.kill("SIGKILL"));
  const [{ databaseUrl, redisUrl }] = await once(owner, "message");

  process.kill(-owner.pid, "SIGINT");
  await once(owner, "message");
  const [{ data_directory }] = await query(databaseUrl, "show data_directory");
  expect(await command(redisUrl, "ping")).toBe("PONG");

  process.kill(-owner.pid, "SIGKILL");
  const remains = async () => [
    await listens(databaseUrl),
    await listens(redisUrl),
    existsSync(data_directory),
  ];
  await expect.poll(remains, { timeout: 20_000 }).toEqual([false, false, false]);
});
