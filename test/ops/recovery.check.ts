import { startPostgres, startRedis } from "@worthit/services";
import { describe, expect, onTestFinished, test } from "vitest";
import { ask, askEvent, askEvents, latch } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { startProxy } from "../support/proxy.ts";
import { createDatabase, openSite, until } from "../support/site.ts";

const QUICK = { workerTimeout: "3s" };

async function ownServer(start) {
  const server = await start({ announce: console.error });
  onTestFinished(server.stop);
  return server;
}

/** A message whose first call to Claude stays open, in a worker process, until the test lets it go. */
async function midCall(options = {}) {
  const answer = latch();
  let calls = 0;
  const site = await openSite({
    config: QUICK,
    script: routeTo("model", () => (++calls === 1 ? answer.opened : undefined)),
    ...options,
  });
  await site.run(["ingest", "fast"]);
  const worker = await site.spawn(["worker", "expensive"]);
  await site.push(messageEvent("m-1"));
  await until(() => expect(calls).toBe(1));
  const kinds = async () =>
    (await site.ledger())
      .filter(({ step, kind }) => step === "answer" && kind !== "outcome")
      .map(({ kind }) => kind);
  return { site, worker, answer, kinds };
}

describe("a worker", () => {
  // Abandoned holds lock users out, as reported in https://github.com/BerriAI/litellm/issues/27639
  test("that is killed in a call has that call presumed, and another finishes the case", async () => {
    const { site, worker, answer, kinds } = await midCall();
    await worker.signal("SIGKILL");
    answer.open();
    await site.run(["expensive"]);

    await site.reaches("m-1", "done");
    expect(await kinds()).toEqual(["presumed", "call"]);
    expect(site.calls("jev")).toHaveLength(1);
    await site.expectBalanced({ exact: false });
  });

  test("that freezes past its lock and wakes corrects its presumed cost, and sends no second reply", async () => {
    const { site, worker, answer, kinds } = await midCall();
    worker.child.kill("SIGSTOP");
    await site.run(["expensive"]);
    await site.reaches("m-1", "done");

    answer.open();
    worker.child.kill("SIGCONT");
    await until(async () => expect(await kinds()).toEqual(["presumed", "call", "correction"]));
    expect(await site.outcomes("m-1")).toHaveLength(1);
    await site.expectBalanced();
  });

  // A worker cannot stop without Redis, as reported in https://github.com/taskforcesh/bullmq/issues/4656
  test("that is told to stop in a call, with Redis down, books the call and exits", async () => {
    const redis = await ownServer(startRedis);
    const { site, worker, answer, kinds } = await midCall({ redisUrl: redis.url, config: {} });
    await redis.halt();
    const ended = worker.signal("SIGTERM");
    await until(() => expect(worker.output.stderr).toContain("Stopping"));
    answer.open();

    expect((await ended).code).toBe(0);
    expect(await kinds()).toEqual(["call"]);
    await redis.resume();
    await until(() => site.system.redis.ping());
    expect(await site.outcomes("m-1")).toMatchObject([{ type: "case.replied" }]);
  });

  // A waiting transaction starves the pool, as reported in https://github.com/porsager/postgres/issues/608
  test("with a pool of two takes twenty slow calls at once", async () => {
    const answers = latch();
    const site = await openSite({ config: { flows: [ask] }, poolSize: 2, script: () => answers.opened });
    await site.run(["ingest", "expensive"], { concurrency: 20 });
    await site.push(...askEvents(20));

    await until(() => expect(site.simulator.requests).toHaveLength(20));
    answers.open();
    expect(await site.rests(20)).toEqual({ done: 20 });
  });
});

describe("after a loss", () => {
  test("of all Redis, queues, the night's jobs and recent outcomes come back, and new events are read", async () => {
    const redis = await ownServer(startRedis);
    const site = await openSite({ config: { flows: [ask] }, redisUrl: redis.url });
    await site.run(["ingest"]);
    const worker = await site.run(["expensive"]);
    await site.push(askEvent("done"), askEvent("deferred", {}, { defer: true }));
    await site.rests(2);
    await worker.stop();
    await site.push(askEvent("queued"));
    await site.reaches("queued", "active");
    const before = await site.outcomes();

    await site.system.redis.flushall();
    await site.run(["expensive"]);
    await site.push(askEvent("new"));
    expect(await site.rests(4)).toEqual({ done: 3, deferred: 1 });
    await until(async () => expect(await site.outcomes()).toEqual(expect.arrayContaining(before)));
    await until(async () => expect(await site.system.queues.nightly.getDelayedCount()).toBe(1));
    expect(site.calls("claude")).toHaveLength(3);
    await site.expectBalanced();
  });

  test("of Redis's last writes in a restart, the outcomes among them are published again", async () => {
    const redis = await ownServer(startRedis);
    const site = await openSite({ config: { flows: [ask] }, redisUrl: redis.url });
    await site.run(["ingest", "expensive"]);
    await site.system.redis.save();
    // Or it would save again as it stops, and lose nothing.
    await site.system.redis.config("SET", "save", "");
    await site.push(askEvent("a"));
    await site.reaches("a", "done");
    const before = await site.outcomes();

    await redis.halt();
    await redis.resume();
    await until(async () =>
      expect(await site.system.redis.exists(site.system.keys.marker(site.system.installation.id))).toBe(1),
    );
    await until(async () => expect(await site.outcomes()).toEqual(before));

    const marker = () => site.system.redis.get(site.system.keys.marker(site.system.installation.id));
    const mark = await marker();
    await site.system.redis.save();
    await redis.halt();
    await redis.resume();
    await until(async () => expect(await marker()).not.toBe(mark));
    await site.outcomes();
    expect(await site.system.redis.xlen(site.system.keys.outcomes)).toBe(before.length);
  });

  test("of Redis, and then of Postgres, for a while, work goes on unaided", async () => {
    const [redis, postgres] = await Promise.all([ownServer(startRedis), ownServer(startPostgres)]);
    const answer = latch();
    const site = await openSite({
      config: { flows: [ask] },
      redisUrl: redis.url,
      databaseUrl: postgres.url,
      script: () => answer.opened,
    });
    await site.run(["ingest", "expensive"]);
    await redis.halt();
    await redis.resume();
    await until(() => site.push(askEvent("a")));
    await until(() => expect(site.simulator.requests).toHaveLength(1));

    await postgres.halt();
    answer.open();
    await site.push(askEvent("b"));
    await postgres.resume();
    expect(await site.rests(2)).toEqual({ done: 2 });
    await site.expectBalanced();
  });

  test.each([
    ["a hold", /life_ms/],
    ["a settlement", /over_hold/],
    ["a reply", /saved_minutes/],
  ])("of the answer to %s's commit, the write is repeated and counts once", async (_, statement) => {
    const proxy = await startProxy(await createDatabase());
    onTestFinished(proxy.close);
    const site = await openSite({ config: { flows: [ask] }, databaseUrl: proxy.url });
    await site.run(["ingest", "expensive"]);
    proxy.loseCommitAfter(statement);
    await site.push(askEvent("a"));
    await site.reaches("a", "done");

    await until(() => expect(proxy.lost()).toBe(1));
    expect((await site.ledger()).map(({ kind }) => kind)).toEqual(["call", "outcome"]);
    expect(await site.outcomes("a")).toHaveLength(1);
    await site.expectBalanced();
  });

  test("of the answer to a batch's intent, the batch is still posted, once", async () => {
    const proxy = await startProxy(await createDatabase());
    onTestFinished(proxy.close);
    const site = await openSite({ config: { flows: [ask] }, databaseUrl: proxy.url });
    await site.run(["ingest", "expensive", "nightly"]);
    await site.push(askEvent("a", {}, { defer: true }));
    await site.reaches("a", "deferred");
    proxy.loseCommitAfter(/"batch_id"/);
    await site.night();
    await site.reaches("a", "done");

    await until(() => expect(proxy.lost()).toBe(1));
    expect(await site.sql`select state from worthit.batches`).toEqual([{ state: "ended" }]);
    expect((await site.ledger()).map(({ kind }) => kind)).toEqual(["call", "outcome"]);
    await site.expectBalanced();
  });
});
