import { once } from "node:events";
import { createServer } from "node:net";
import { startPostgres, startRedis } from "@worthit/services";
import { expect, inject, onTestFinished, test } from "vitest";
import { latch } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { startProxy } from "../support/proxy.ts";
import { createDatabase, openSite, until } from "../support/site.ts";
import { monitorUrlOf, samplesIn } from "../support/watch.ts";

async function watched(site, args, env) {
  const role = await site.spawn(args, { WORTHIT_METRICS_PORT: "0", ...env });
  const url = await monitorUrlOf(role);
  const get = (path) => fetch(url + path);
  return {
    ...role,
    metrics: async () => samplesIn(await (await get("/metrics")).text()),
    /** Waits for this readiness, and expects the process to be alive all the while. */
    async shows(expected) {
      await until(async () => {
        const ready = await get("/readyz");
        expect({ status: ready.status, ...(await ready.json()) }).toMatchObject(expected);
      });
      expect((await get("/healthz")).status).toBe(200);
    },
  };
}

// Workers stay idle once Redis is back, as reported in https://github.com/taskforcesh/bullmq/issues/2964
test("every role is unready while a server is away, stays alive, and goes back to work unaided", async () => {
  const servers = { postgres: await startPostgres({}), redis: await startRedis({}) };
  onTestFinished(() => Promise.all(Object.values(servers).map((server) => server.stop())));
  const site = await openSite({
    databaseUrl: await createDatabase(servers.postgres.url, { empty: true }),
    redisUrl: servers.redis.url,
    script: routeTo("template"),
  });
  const roles = await Promise.all(
    [
      ["worker", "fast"],
      ["ingest", "--port", "0"],
      ["console", "--port", "0"],
    ].map((args) => watched(site, args)),
  );
  const all = (expected) => Promise.all(roles.map((role) => role.shows(expected)));
  await all({ status: 200 });
  expect((await fetch(`${roles[1].url}/metrics`)).status).toBe(404);

  for (const [name, server] of Object.entries(servers)) {
    await server.halt();
    await all({ status: 503, postgres: true, redis: true, [name]: false });
    const metrics = await roles[0].metrics();
    expect(metrics[`worthit_dependency_up{dependency="${name}"}`]).toBe(0);
    expect("worthit_open_holds" in metrics).toBe(name === "redis");

    await server.resume();
    await all({ status: 200 });
    await until(() => site.push(messageEvent(`after-${name}`)));
    await site.reaches(`after-${name}`, "done");
  }
}, 240_000);

test("a process is unready while a server hangs, and ready once it has connected again", async () => {
  const proxy = await startProxy(inject("redisUrl"));
  onTestFinished(proxy.close);
  const worker = await watched(await openSite(), ["worker", "fast"], { REDIS_URL: proxy.url });
  proxy.halfOpen(() => true);
  await worker.shows({ status: 503, redis: false });
  proxy.cut(() => true);
  await worker.shows({ status: 200 });
});

test("a worker that waits for its last call is alive and not ready", async () => {
  const answer = latch();
  const site = await openSite({ script: routeTo("model", () => answer.opened) });
  await site.run(["ingest", "fast"]);
  const worker = await watched(site, ["worker", "expensive"]);
  await site.push(messageEvent("m-1"));
  await until(() => expect(site.simulator.requests).toHaveLength(2));

  const ended = worker.signal("SIGTERM");
  await worker.shows({ status: 503, phase: "stopping" });
  answer.open();
  expect((await ended).code).toBe(0);
});

test("a wrong or a taken port is named, and an empty variable opens none", async () => {
  const site = await openSite();
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  onTestFinished(() => void taken.close());

  expect(await site.cli(["worker", "fast"], { env: { WORTHIT_METRICS_PORT: "http" } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("WORTHIT_METRICS_PORT is wrong"),
  });
  expect(await site.cli(["worker", "fast", "--metrics-port", `${taken.address().port}`])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/EADDRINUSE.*its own --metrics-port/),
  });
  const worker = await site.spawn(["worker", "fast"], { WORTHIT_METRICS_PORT: "" });
  expect((await worker.signal("SIGTERM")).stderr).not.toContain("Serving health");
});
