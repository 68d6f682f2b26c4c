import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as worthit from "@worthit/sdk";
import { startRedis } from "@worthit/services";
import { expect, onTestFinished, test } from "vitest";
import { flowOf, latch, ownEvents } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { configWithOddFlows, oddFlows } from "../support/odd-flows.ts";
import { openReceiver } from "../support/receiver.ts";
import { openSite, until } from "../support/site.ts";
import { monitorUrlOf } from "../support/watch.ts";

async function oddSite(settings = {}, options = {}) {
  const config = { ...settings, flows: ["message", ...oddFlows(worthit)] };
  const site = await openSite({ config, script: routeTo("template"), ...options });
  const WORTHIT_CONFIG = join(site.folder, "odd.config.js");
  await writeFile(
    WORTHIT_CONFIG,
    configWithOddFlows({ ...settings, redisPrefix: site.system.config.redisPrefix }),
  );
  return { ...site, spawn: (args, env) => site.spawn(args, { WORTHIT_CONFIG, ...env }) };
}

const many = (count, eventOf) => Array.from({ length: count }, (_, index) => eventOf(index));

test("a rejection that nobody awaits, and a throw in a timer, are their case's, and the worker lives", async () => {
  const site = await oddSite();
  await site.run(["ingest"]);
  const worker = await site.spawn(["worker", "fast"]);
  await site.push({ id: "stray", type: "stray" }, ...many(20, (index) => messageEvent(`m-${index}`)));
  expect(await site.rests(21)).toEqual({ done: 21 });

  expect(worker.child.exitCode).toBeNull();
  expect(worker.output.stderr.match(/"caseId":"stray".*Nothing caught an error of a flow's/g)).toHaveLength(
    2,
  );
  expect(await site.alerts()).toMatchObject([{ code: "stray_error", about: "stray" }]);
  await site.expectBalanced();
});

test("a task that blocks the thread past workerTimeout is named, runs once, and costs its neighbours nothing", async () => {
  const site = await oddSite({ workerTimeout: "2s" });
  await site.run(["ingest"]);
  await site.spawn(["worker", "fast"]);
  await site.push(...many(10, (index) => ({ id: `p-${index}`, type: "patient", data: { ms: 1000 } })), {
    id: "block",
    type: "block",
    data: { ms: 7000 },
  });
  expect(await site.rests(11)).toEqual({ done: 11 });
  expect((await site.case("block")).result).toEqual({ runs: 1 });
  expect(await site.alerts()).toMatchObject([
    {
      code: "thread_blocked",
      about: "block",
      message: expect.stringContaining('"crunch" of the block flow'),
    },
  ]);
});

test("a task that kills its worker is named in its fault, and the cases beside it all finish", async () => {
  const answers = latch();
  const site = await oddSite(
    { workerTimeout: "1s" },
    { script: async (call) => answers.opened.then(() => routeTo("template")(call)) },
  );
  await site.run(["ingest"]);
  await site.push(...many(10, (index) => messageEvent(`m-${index}`)), { id: "crash", type: "crash" });
  let deaths = 0;
  for (let faulty = false; !faulty; deaths += faulty ? 0 : 1) {
    const worker = await site.spawn(["worker", "fast"]);
    await until(async () => {
      faulty = Boolean((await site.case("crash"))?.fault);
      expect(faulty || worker.child.signalCode !== null).toBe(true);
    });
  }
  answers.open();
  expect(deaths).toBe(4);
  expect(await site.rests(11)).toEqual({ done: 10, waiting: 1 });
  expect((await site.case("crash")).fault).toMatch(/task of step "boom" seems to crash/);
  expect(await site.cases({ route: "template" })).toHaveLength(10);
});

test("a flow that kills its worker before its first step ends as a fault too", async () => {
  const site = await oddSite({ workerTimeout: "2s" });
  await site.run(["ingest"]);
  await site.push({ id: "sudden", type: "sudden" });
  for (let deaths = 0; deaths < 4; deaths += 1) {
    const worker = await site.spawn(["worker", "fast"]);
    await until(() => expect(worker.child.signalCode).toBe("SIGKILL"));
  }
  await site.spawn(["worker", "fast"]);
  expect((await site.reaches("sudden", "waiting")).fault).toMatch(/own code seems to crash/);
});

test("a stream of 4 MB events passes through an ingest and a worker whose heaps could not hold it", async () => {
  const site = await oddSite();
  const text = "x".repeat(4_000_000);
  for (let index = 0; index < 75; index += 1)
    await site.push({ id: `h-${index}`, type: "huge", data: { text } });
  const roles = await Promise.all(
    [
      ["ingest", "--port", "0"],
      ["worker", "fast"],
    ].map((args) => site.spawn(args, { NODE_OPTIONS: "--max-old-space-size=200" })),
  );
  expect(await site.rests(75, 100_000)).toEqual({ done: 75 });
  expect(roles.map(({ child }) => child.exitCode ?? child.signalCode)).toEqual([null, null]);
});

async function siteOnOwnRedis(settings) {
  const redis = await startRedis({});
  onTestFinished(redis.stop);
  return oddSite(settings, { redisUrl: redis.url });
}

test.each([
  ["full", "redis_full", ["CONFIG", "SET", "maxmemory", "1"], ["CONFIG", "SET", "maxmemory", "0"]],
  ["read_only", "redis_read_only", ["REPLICAOF", "127.0.0.1", "0"], ["REPLICAOF", "NO", "ONE"]],
])(
  "a Redis that is %s makes a process unready, is named in an alert, and work goes on unaided after it",
  async (redisTrouble, code, harm, cure) => {
    const receiver = await openReceiver();
    const site = await siteOnOwnRedis({ alerts: { url: receiver.url } });
    const ingest = await site.spawn(["ingest", "--port", "0"]);
    const monitor = await monitorUrlOf(await site.spawn(["worker", "fast"], { WORTHIT_METRICS_PORT: "0" }));
    const readiness = (expected) =>
      until(async () => expect(await (await fetch(`${monitor}/readyz`)).json()).toMatchObject(expected));

    await site.system.redis.call(...harm);
    const headers = { authorization: "Bearer ingest-token" };
    await fetch(`${ingest.url}/v1/events`, {
      method: "POST",
      headers,
      body: JSON.stringify(messageEvent("during")),
    });
    await readiness({ ok: false, redis: false, redisTrouble });
    await until(() =>
      expect(receiver.requests.map(({ body }) => body)).toEqual([expect.stringContaining(code)]),
    );

    await until(() => site.system.redis.call(...cure));
    await readiness({ ok: true });
    await site.push(messageEvent("after"));
    expect(await site.rests(2)).toEqual({ done: 2 });
    expect((await site.outcomes()).filter(({ type }) => type === "case.replied")).toHaveLength(2);
  },
);

test("a week of lost outcomes comes back in pages, behind new work, and only while Redis has room", async () => {
  const site = await siteOnOwnRedis({ outcomesKept: "3d" });
  const { redis, keys } = site.system;
  await (await site.run(["ingest"])).stop();
  await site.sql`
    insert into worthit.outcomes (type, data, created_at, published_at)
    select 'case.closed', json_build_object('n', n), at, at
    from generate_series(1, 140000) n, lateral (select now() - interval '7 days' + n * interval '4320 ms' - interval '1 minute' as at) t`;
  await redis.flushall();
  await redis.config("SET", "maxmemory", "8mb");

  await site.run(["ingest", "fast"]);
  await until(async () =>
    expect(Number(/used_memory:(\d+)/.exec(await redis.info("memory"))[1])).toBeGreaterThan(6 * 2 ** 20),
  );
  await site.push(messageEvent("new"));
  await site.reaches("new", "done");
  expect(await site.sql`select from worthit.republishing`).toHaveLength(1);

  await redis.config("SET", "maxmemory", "0");
  await until(async () => expect(await site.sql`select from worthit.republishing`).toHaveLength(0));
  expect(await redis.xlen(keys.outcomes)).toBeGreaterThan(59_950);
  expect(await redis.xlen(keys.outcomes)).toBeLessThan(60_050);
});

test("a receiver that never answers one request delays neither the cases nor the other deliveries", async () => {
  const receiver = await openReceiver(() => (receiver.requests.length === 1 ? latch().opened : {}));
  const site = await oddSite({ webhook: { url: receiver.url, timeout: "10m" } });
  await site.spawn(["start", "--port", "0", "--console-port", "0"], {
    WORTHIT_WEBHOOK_SECRET: `whsec_${"a".repeat(32)}`,
  });
  await site.push(...many(100, (index) => messageEvent(`m-${index}`)));
  expect(await site.rests(100)).toEqual({ done: 100 });
  await until(() => expect(receiver.requests).toHaveLength(100));
});

test("faults of one cause raise one alert with their count, and can be retried together", async () => {
  let down = true;
  const call = () => (down ? Promise.reject(new Error("Down")) : "up");
  const flows = ["own", "other"].map((type) =>
    flowOf(({ id }, { step }) => step.run(`call-${id}`, call, { retry: { attempts: 1 } }), { type }),
  );
  const site = await openSite({ config: { flows } });
  await site.run(["ingest", "fast"]);
  await site.push(...ownEvents(500), ...ownEvents(2, "other"));
  await until(async () => expect((await site.alerts()).map(({ count }) => count).sort()).toEqual([2, 500]));

  down = false;
  const { cause } = (await site.alerts()).find(({ count }) => count === 2);
  expect((await site.cli(["retry", "--all", "--cause", cause])).stdout.trim().split("\n")).toHaveLength(2);
  expect(await site.rests(502)).toEqual({ done: 2, waiting: 500 });
  await site.cli(["retry", "--all", "--type", "own"]);
  expect(await site.rests(502)).toEqual({ done: 502 });
});

test("a worker without a flow leaves its cases to the others, and with no other there is one alert", async () => {
  const site = await openSite({ config: { flows: ["message", flowOf(async () => {})] } });
  await site.run(["ingest"]);
  await site.run(["fast"], { changes: { flows: ["message"] } });
  await site.push(...ownEvents(50));
  await until(async () =>
    expect((await site.cases()).filter(({ waitingFor }) => waitingFor === "flow")).toHaveLength(50),
  );
  await site.setClock(Date.now() + 10_000);
  await until(async () => expect(await site.alerts()).toMatchObject([{ code: "flow_missing" }]));

  await site.run(["fast"]);
  expect(await site.rests(50)).toEqual({ done: 50 });
  expect(await site.alerts()).toHaveLength(1);
});
