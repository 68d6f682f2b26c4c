// Failures reported of similar systems that no other file covers whole. docs/promises.md lists them all.
import { once } from "node:events";
import { createServer } from "node:net";
import { beginNight, budgetViews, reportOf, retryCase } from "@worthit/engine/runtime";
import { createClaude } from "@worthit/models";
import { defineFlow, definePipeline, defineSpecialist, defineTool, z } from "@worthit/sdk";
import { startRedis } from "@worthit/services";
import postgres from "postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import { collectBatch } from "../../packages/engine/src/night/collect.ts";
import { bookingEvent, CALLS, expectOneBooking } from "../support/bookings.ts";
import { ask, askEvent, askEvents, latch } from "../support/flows.ts";
import { startProxy } from "../support/proxy.ts";
import { createDatabase, openSite, sumOf, until } from "../support/site.ts";

/** Each call costs $0.10, and the day has room for `calls` of them. */
const dimes = (calls, config) => ({
  config: {
    flows: [ask],
    prices: { "claude-haiku-5-5": { input: 0.0001, output: 100 } },
    claude: { region: "global" },
    budgets: { expensive: { day: `0.${calls}5 USD` } },
    ...config,
  },
  script: () => ({ text: "x", usage: { inputTokens: 0, outputTokens: 1000 } }),
});

async function expectEnding(site, id, state) {
  await site.push(askEvent(id, { minutes: 60 }));
  await site.reaches(id, state);
}

const callsIn = async (site) => (await site.ledger()).filter(({ kind }) => kind !== "outcome");

describe("the spend", () => {
  test("that is enforced equals the ledger's, after a lost reply to a settlement and a flush of Redis", async () => {
    const [redis, proxy] = await Promise.all([
      startRedis({ announce: console.error }),
      createDatabase().then(startProxy),
    ]);
    onTestFinished(redis.stop);
    onTestFinished(proxy.close);
    const site = await openSite({ ...dimes(2), databaseUrl: proxy.url, redisUrl: redis.url });
    await site.run(["ingest", "expensive"]);
    proxy.loseCommitAfter(/over_hold/);
    await expectEnding(site, "repeated", "done");
    expect(proxy.lost()).toBe(1);

    await site.system.redis.flushall();
    await expectEnding(site, "still fits", "done");
    await expectEnding(site, "does not", "deferred");
    const day = (await budgetViews(site.system)).find(
      ({ budget, span }) => budget === "expensive" && span === "day",
    );
    expect([day.spentUsd, sumOf(await site.ledger())]).toEqual(["0.2", "0.2"]);
  });

  test("of a Tokyo day still counts at 14:59:59Z, and no longer at 15:00:00Z", async () => {
    const site = await openSite(dimes(1, { timeZone: "Asia/Tokyo" }));
    const stopClockAt = (time) =>
      site.sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable
        as $$ select timestamptz '${time}' $$`);
    await stopClockAt("2027-01-10T14:59:59Z");
    await site.run(["ingest", "expensive"]);
    await expectEnding(site, "uses the cap", "done");
    await expectEnding(site, "finds none", "deferred");
    await stopClockAt("2027-01-10T15:00:00Z");
    await expectEnding(site, "has room", "done");
    expect((await callsIn(site)).map(({ day }) => day)).toEqual(["2027-01-10", "2027-01-11"]);
  });

  test("of a batch is booked once by two pollers that poll three times each, the first download cut", async () => {
    const site = await openSite({
      config: { flows: [ask] },
      script: ({ kind }) => (kind === "batch_get" ? { fault: "overloaded" } : undefined),
    });
    const workers = await site.run();
    await site.push(...askEvents(6).map((event) => ({ ...event, defer: true })));
    await site.rests(6);
    await beginNight(site.system);
    const batch = await until(async () => {
      const [posted] =
        await site.sql`select *, 0 as age_ms from worthit.batches where provider_id is not null`;
      expect(posted).toBeDefined();
      return posted;
    });
    await workers.stop();

    const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseUrl } = site.env;
    const claude = createClaude({ via: "anthropic", apiKey, baseUrl });
    onTestFinished(() => claude.close());
    let downloads = 0;
    site.simulator.script(({ kind }) =>
      kind === "batch_results" && ++downloads === 1 ? { fault: "cut" } : undefined,
    );
    await until(async () =>
      expect(await claude.batches.get(batch.providerId)).toMatchObject({ ended: true }),
    );
    const poller = async () => {
      for (let poll = 0; poll < 3; poll++)
        await collectBatch(site.system, claude.batches, batch).catch(() => {});
    };
    await Promise.all([poller(), poller()]);

    expect(downloads).toBeGreaterThanOrEqual(6);
    expect(await callsIn(site)).toMatchObject(Array(6).fill({ kind: "call", batch: true }));
    await site.expectBalanced();
  });

  test("is recorded with a NUL and a lone surrogate in a tool's result", async () => {
    const odd = "a\u0000b\ud800";
    const Note = z.object({ note: z.string() });
    const tool = defineTool({
      name: "look_up",
      description: "Finds a note.",
      input: Note,
      output: Note,
      run: () => ({ note: odd }),
    });
    const specialist = defineSpecialist({ name: "clerk", expertise: "You find notes.", tools: [tool] });
    const pipeline = definePipeline({ name: "notes", input: Note, worth: { minutes: 8 } })
      .stage({
        name: "find",
        specialist,
        tool,
        task: () => "Find it.",
        input: (all) => all,
        extract: (all) => all,
      })
      .reply({ template: () => "Found." });
    const flow = defineFlow({
      type: "notes",
      data: Note,
      queue: "expensive",
      run: ({ data }, { step }) => pipeline.run(step, data),
    });
    const site = await openSite({ config: { flows: [flow] } });
    await site.run(["ingest", "expensive"]);
    await site.push({ id: "n", type: "notes", data: { note: "plain" } });

    expect((await site.reaches("n", "done")).result).toMatchObject({ note: odd });
    expect(JSON.stringify(site.simulator.requests[1].body)).toContain("u0000b");
    expect((await callsIn(site)).length).toBeGreaterThan(1);
    await site.expectBalanced();
  });
});

describe("a worker", () => {
  test("that is killed after its hold, before anything is sent, leaves no hold open", async () => {
    const site = await openSite({ config: { workerTimeout: "1s", flows: ["booking"] } });
    // It never answers the TLS greeting, so the request is never written.
    const mute = createServer((socket) => socket.on("error", () => {}).resume());
    await once(mute.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => mute.close());
    const dialled = once(mute, "connection");
    const env = { ANTHROPIC_BASE_URL: `https://127.0.0.1:${mute.address().port}` };
    const [worker] = await Promise.all([site.spawn(["worker", "expensive"], env), site.run(["ingest"])]);
    await site.push(bookingEvent("b"));
    await dialled;
    await worker.signal("SIGKILL");
    await site.run(["expensive"]);

    await expectOneBooking(site, "b");
    // Nobody else can tell that nothing was sent, so the hold is presumed.
    expect((await callsIn(site)).map(({ kind }) => kind)).toEqual(["presumed", ...CALLS.map(() => "call")]);
    expect(site.calls("claude")).toHaveLength(CALLS.length);
    await site.expectBalanced({ exact: false });
  });

  test("that freezes in a booking's confirmation and wakes after another has finished confirms nothing", async () => {
    const answer = latch();
    let calls = 0;
    const confirming = CALLS.indexOf("booking/confirm/turn-1") + 1;
    const site = await openSite({
      config: { workerTimeout: "1500ms", flows: ["booking"] },
      script: () => (++calls === confirming ? answer.opened : undefined),
    });
    const [frozen] = await Promise.all([site.spawn(["worker", "expensive"]), site.run(["ingest"])]);
    await site.push(bookingEvent("b"));
    await until(() => expect(calls).toBe(confirming));
    frozen.child.kill("SIGSTOP");
    await site.run(["expensive"]);
    await site.reaches("b", "done");

    answer.open();
    frozen.child.kill("SIGCONT");
    await until(async () => expect((await callsIn(site)).at(-1).kind).toBe("correction"));
    await frozen.signal("SIGTERM");
    await expectOneBooking(site, "b");
    expect(site.calls("claude")).toHaveLength(CALLS.length + 1);
    await site.expectBalanced();
  });

  test("starts beside two others on an empty database, and each migration runs once", async () => {
    const site = await openSite();
    const DATABASE_URL = await createDatabase(undefined, { empty: true });
    await Promise.all(
      ["fast", "expensive", "nightly"].map((queue) => site.spawn(["worker", queue], { DATABASE_URL })),
    );

    const sql = postgres(DATABASE_URL);
    onTestFinished(() => sql.end());
    const applied = (on) => on`select version, hash from worthit.migrations order by version`;
    expect([...(await applied(sql))]).toEqual([...(await applied(site.sql))]);
    await until(async () => expect(await sql`select from worthit.workers`).toHaveLength(3));
  });
});

describe("a job", () => {
  test("that is deleted while it waits is rebuilt from Postgres", async () => {
    const site = await openSite({ config: { flows: [ask], workerTimeout: "1s" } });
    const { expensive } = site.system.queues;
    await site.run(["ingest"]);
    await site.push(askEvent("a"));
    await until(async () => expect(await expensive.count()).toBe(1));
    await expensive.drain();

    await site.run(["expensive"]);
    await site.reaches("a", "done");
    await site.expectBalanced();
  });

  test("that is urgent passes a hundred ordinary ones, by whichever path it is enqueued", async () => {
    const started = [];
    let broken = true;
    const flow = defineFlow({
      type: "job",
      queue: "expensive",
      data: z.object({ urgency: z.number() }),
      urgency: ({ urgency }) => urgency,
      async run({ id }, { step }) {
        if (id === "decided") await step.human("decision", { title: "Go on?", minutes: 1 });
        // Two steps of one name are a fault at once, with no retries to wait for.
        if (id === "retried") for (const name of ["a", broken ? "a" : "b"]) await step.run(name, () => {});
        await step.run("start", () => void started.push(id));
      },
    });
    const fromFast = defineFlow({
      ...flow,
      type: "from-fast",
      queue: "fast",
      async run({ id }, { step }) {
        await step.claude("answer", { model: "answer", prompt: "Go on?", worth: { minutes: 60 } });
        await step.run("start", () => void started.push(id));
      },
    });
    const event = (id, urgency = 3, type = "job") => ({ id, type, data: { urgency } });
    const site = await openSite({ config: { flows: [flow, fromFast], workerTimeout: "1s" } });
    const { expensive } = site.system.queues;
    const queued = (count) => until(async () => expect(await expensive.count()).toBe(count));
    await site.run(["ingest", "fast"]);
    const first = await site.run(["expensive"]);
    await site.push(event("decided"), event("retried"));
    expect(await site.rests(2)).toEqual({ waiting: 2 });
    await first.stop();
    broken = false;

    await site.push(
      ...Array.from({ length: 100 }, (_, index) => event(`ordinary-${index}`, 0)),
      event("rebuilt"),
    );
    await queued(101);
    const [{ jobId }] = await site.sql`select job_id from worthit.cases where event_id = 'rebuilt'`;
    expect(await expensive.remove(jobId)).toBe(1);
    await site.push(event("ingested"), event("handed over", 3, "from-fast"));
    await site.decide("decided");
    await retryCase(site.system, "retried");
    await queued(105);

    await site.run(["expensive"], { concurrency: 1 });
    expect(await site.rests(105)).toEqual({ done: 105 });
    expect(started.slice(0, 5).sort()).toEqual(["decided", "handed over", "ingested", "rebuilt", "retried"]);
  });
});

test("JSON keeps its type, and a large figure its digits, in the database and by each way out of it", async () => {
  const values = [{ a: 1 }, "10.5", "9007199254740993"];
  const echo = defineFlow({
    type: "echo",
    data: z.unknown(),
    async run({ data }, { step }) {
      const kept = await step.run("keep", ({ records, key }) =>
        records.put(key, data).then(() => records.get(key)),
      );
      await step.human("decision", { title: "Well?", minutes: 1, proposal: { kept } });
    },
  });
  const site = await openSite({ config: { flows: [echo] } });
  await site.run(["ingest", "fast"]);
  for (const [id, data] of values.entries()) {
    await site.push({ id, type: "echo", data });
    expect((await site.reaches(`${id}`, "waiting")).data).toEqual(data);
    expect((await site.outcomes(`${id}`))[0].data.proposal.kept).toEqual(data);
  }
  expect((await site.inbox()).map(({ data, proposal }) => [data, proposal.kept])).toEqual(
    values.map((value) => [value, value]),
  );
  const types = await site.sql`
    select json_typeof(c.data) as event, json_typeof(r.value) as record,
           json_typeof(s.result -> 'value') as journal, json_typeof(o.data -> 'proposal' -> 'kept') as outcome
    from worthit.cases c join worthit.records r on r.case_id = c.id join worthit.outcomes o on o.case_id = c.id
    join worthit.steps s on (s.case_id, s.name) = (c.id, 'keep') order by c.id`;
  expect(types.map((row) => [...new Set(Object.values(row))])).toEqual([["object"], ["string"], ["string"]]);

  const usd = "9007.199254740993";
  const { period: day } = (await budgetViews(site.system))[0];
  await site.sql`
    insert into worthit.ledger (day, kind, case_id, step, hold_id, cost_usd, usd_rate)
    select ${day}, 'call', id, 'keep', gen_random_uuid(), ${usd}, 1 from worthit.cases where event_id = '0'`;
  await site.sql`insert into worthit.windows (key, spent_usd) values (${`fast/${day}`}, ${usd})`;
  const read = [
    (await site.ledger())[0],
    (await site.cases())[0],
    await site.case("0"),
    await reportOf(site.system, day),
  ];
  expect(read.map(({ costUsd }) => costUsd)).toEqual(read.map(() => usd));
  expect((await budgetViews(site.system))[0].spentUsd).toBe(usd);
});
