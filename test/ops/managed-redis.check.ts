import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { startRedis } from "@worthit/services";
import { Redis } from "ioredis";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { messageEvent, routeTo } from "../support/messages.ts";
import { createDatabase, openSite, until } from "../support/site.ts";
import { makeCertificates, PASSWORD, startManagedRedis } from "./managed-servers.ts";
import { doctor, messages, START, signIn, troublesOf } from "./operator.ts";

const certificates = await makeCertificates();
afterAll(certificates.remove);

describe("Redis with TLS and an ACL user", () => {
  async function open() {
    const page = await readFile("docs/operating/deploying.md", "utf8");
    const rights = /^ACL SETUSER \S+ on \S+ (.*)$/m.exec(page)[1].split(" ");
    const server = await startManagedRedis(certificates, rights);
    const site = await openSite({
      config: { redisPrefix: "worthit" },
      redisUrl: server.plainUrl,
      script: routeTo("model"),
    });
    return { server, site, env: { REDIS_URL: server.url, NODE_EXTRA_CA_CERTS: certificates.ca } };
  }

  test("carries cases from the SDK's producer, and Bull Board, with the rights that the page gives", async () => {
    const { server, site, env } = await open();
    const role = await site.spawn(START, env);
    const platform = `
      import { Redis } from "ioredis";
      import { streamProducer } from "worthit";
      import { message } from "worthit/energy";
      const redis = new Redis(process.env.REDIS_URL);
      for (const event of JSON.parse(process.argv[1])) await streamProducer({ redis }).send(message, event);
      await redis.quit();`;
    const events = JSON.stringify([...messages("m", 5), ...messages("later", 2, { defer: true })]);
    await promisify(execFile)(process.execPath, ["--input-type=module", "-e", platform, events], { env });
    expect(await site.rests(7)).toEqual({ done: 5, deferred: 2 });

    const call = await signIn(site, env);
    const { queues } = await call("/queues/api/queues");
    expect(queues.find(({ name }) => name === "nightly").counts.delayed).toBe(2);
    expect(await call("/queues/api/redis/stats")).toHaveProperty("version");
    expect((await site.cli(["drain", "--wait"], { env })).code).toBe(0);
    expect(await site.rests(7)).toEqual({ done: 7 });
    await site.expectBalanced();
    expect(troublesOf(role)).toEqual([]);
    const refused = (await server.admin.acl("LOG")).map((entry) => entry[entry.indexOf("object") + 1]);
    expect(refused.filter((command) => !/^client(\|list)?$/.test(command))).toEqual([]);

    expect(await doctor(site, env)).toMatchObject({
      redis: expect.stringMatching(/^ok: .*over TLS/),
      redis_eviction: expect.stringMatching(/^ok/),
      redis_persistence: expect.stringMatching(/^ok/),
      redis_prefix: expect.stringMatching(/^ok/),
    });
    const asApp = new Redis(server.url, { tls: { ca: await readFile(certificates.ca) } });
    onTestFinished(() => asApp.disconnect());
    await expect(asApp.config("GET", "maxmemory-policy")).rejects.toThrow("NOPERM");
  });

  test("says what is wrong with a URL or a user, and what to do", async () => {
    const { server, site, env } = await open();
    const withUrl = (REDIS_URL) => ({ ...env, REDIS_URL });
    const cases = [
      [withUrl(server.defaultUserUrl), /^ok: .*over TLS/],
      [{ ...env, NODE_EXTRA_CA_CERTS: certificates.wrongCa }, /^fault: .*not from a CA.*NODE_EXTRA_CA_CERTS/],
      [withUrl(server.url.replace("localhost", "127.0.0.1")), /^fault: .*host name that is in the server's/],
      [withUrl(server.url.replace("rediss:", "redis:")), /^fault: .*asks for TLS if the server does/],
      [withUrl(server.url.replace("app:", "app:x")), /^fault: .*Check the user and the password/],
      [withUrl(server.url.replace(encodeURIComponent(PASSWORD), PASSWORD)), /^fault: .*percent-encode/],
    ];
    for (const [given, expected] of cases) expect((await doctor(site, given)).redis).toMatch(expected);

    await server.admin.acl("SETUSER", "app", "-info", "resetkeys", "~other:*");
    expect(await doctor(site, env)).toMatchObject({
      redis_eviction: expect.stringMatching(/^warning: Redis does not tell.*noeviction/),
      redis_persistence: expect.stringMatching(/^warning: Redis does not tell.*appendonly/),
      redis_prefix: expect.stringMatching(/^fault: .*Give this user the keys ~worthit:\*/),
    });
  });
});

describe("a Redis that is shared", () => {
  async function ownRedis() {
    const server = await startRedis({ announce: console.error });
    onTestFinished(server.stop);
    return server.url;
  }

  test("keeps two prefixes apart, though their events have the same ids", async () => {
    const redisUrl = await ownRedis();
    const open = (redisPrefix, route) =>
      openSite({ config: { redisPrefix }, redisUrl, script: routeTo(route) });
    const [north, south] = [await open("north", "template"), await open("north.2", "model")];
    await Promise.all([north.spawn(START), south.spawn(START)]);
    await Promise.all([north.push(...messages("m", 20)), south.push(...messages("m", 30))]);

    for (const [site, count, route] of [
      [north, 20, "template"],
      [south, 30, "model"],
    ]) {
      expect(await site.rests(count)).toEqual({ done: count });
      expect((await site.outcomes()).map(({ data }) => data.route)).toEqual(Array(count).fill(route));
      await site.expectBalanced();
      expect((await doctor(site)).redis_prefix).toMatch(/^ok/);
    }
    const prefixes = (await north.system.redis.keys("*")).map((key) => key.split(":")[0]);
    expect(new Set(prefixes)).toEqual(new Set(["north", "north.2"]));
  });

  test("is a fault when two databases have one prefix, and a warning once the other has stopped", async () => {
    const first = await openSite();
    // Not from the template, whose copies all have its id.
    const databaseUrl = await createDatabase(undefined, { empty: true });
    const second = await openSite({ databaseUrl, config: { redisPrefix: first.system.config.redisPrefix } });
    const role = await first.spawn(["ingest", "--port", "0"]);
    expect((await doctor(second)).redis_prefix).toMatch(
      /^fault: Another database is using.*another redisPrefix/,
    );

    const late = await second.spawn(["ingest", "--port", "0"]);
    await until(() => expect(late.output.stderr).toContain("Another database has just used the redisPrefix"));

    await role.signal("SIGTERM");
    const { redis, keys, installation } = first.system;
    const marker = keys.marker(installation.id);
    await redis.set(marker, (await redis.get(marker)).replace(/^\d{4}/, "2020"));
    expect((await doctor(second)).redis_prefix).toMatch(new RegExp(`^warning: .*DEL ${marker}$`));
  });

  // A shared Redis evicts keys, as reported in https://github.com/taskforcesh/bullmq/issues/2737
  test("and evicts keys is named by a process at its start, and by the doctor", async () => {
    const site = await openSite({ redisUrl: await ownRedis(), script: routeTo("template") });
    await site.system.redis.config("SET", "maxmemory-policy", "allkeys-lru");
    const role = await site.spawn(START);
    await until(() =>
      expect(role.output.stderr).toMatch(/maxmemory-policy allkeys-lru.*Set it to noeviction/),
    );
    await site.push(messageEvent("m-1"));
    await site.reaches("m-1", "done");
    expect(await doctor(site)).toMatchObject({
      redis_eviction: expect.stringMatching(/^fault: .*allkeys-lru.*Set maxmemory-policy to noeviction/),
      redis_persistence: expect.stringMatching(/^warning: .*Set appendonly to yes/),
    });
  });
});
