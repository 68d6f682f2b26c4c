import { existsSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { startPostgres, startRedis, startServices } from "../src/index.ts";
import { command, listens, query, quiet, stoppedAfterTest } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

test("throw-away servers are private, ignore the environment, and leave nothing after stop", async () => {
  vi.stubEnv("PGDATESTYLE", "German");
  const { databaseUrl, redisUrl, stop } = await stoppedAfterTest(startServices(quiet));
  vi.unstubAllEnvs();

  const rows = await query(databaseUrl, "select name, setting from pg_settings");
  const settings = Object.fromEntries(rows.map((row) => [row.name, row.setting]));
  expect(settings).toMatchObject({
    listen_addresses: "127.0.0.1",
    server_encoding: "UTF8",
    max_connections: "300",
    fsync: "on",
    synchronous_commit: "on",
    DateStyle: "ISO, MDY",
  });
  const redisSetting = async (name) => Object.values(await command(redisUrl, "config", "get", name)).at(-1);
  expect(await redisSetting("bind")).toBe("127.0.0.1");
  expect(await redisSetting("maxmemory-policy")).toBe("noeviction");

  const withWrongPassword = (url) => url.replace(/:\w+@/, ":wrong@");
  await expect(query(withWrongPassword(databaseUrl), "select 1")).rejects.toThrow(/password authentication/);
  await expect(command(withWrongPassword(redisUrl), "ping")).rejects.toThrow(/WRONGPASS/);

  const folders = [settings.data_directory, await redisSetting("dir")];
  expect(folders.map(existsSync)).toEqual([true, true]);
  await stop();
  expect(folders.map(existsSync)).toEqual([false, false]);
  expect([await listens(databaseUrl), await listens(redisUrl)]).toEqual([false, false]);
});

test("a halted Postgres resumes at the same URL with its data", async () => {
  const server = await stoppedAfterTest(startPostgres(quiet));
  await query(server.url, "create table notes as select 'plată' as text");
  await server.halt();
  expect(await listens(server.url)).toBe(false);
  await server.resume();
  expect(await query(server.url, "select text from notes")).toEqual([{ text: "plată" }]);
});

test("a halted Redis resumes at the same URL with its data", async () => {
  const server = await stoppedAfterTest(startRedis(quiet));
  await command(server.url, "set", "note", "plată");
  await server.halt();
  expect(await listens(server.url)).toBe(false);
  await server.resume();
  expect(await command(server.url, "get", "note")).toBe("plată");
});

test("a stop during a resume wins", async () => {
  const server = await stoppedAfterTest(startRedis(quiet));
  await server.halt();
  await Promise.all([server.resume(), server.stop()]);
  expect(await listens(server.url)).toBe(false);
  await expect(server.resume()).rejects.toThrow("stopped for good");
});
