import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { openIntake, openStore } from "@worthit/cases";
import { z } from "@worthit/sdk";
import { resolveConfig } from "@worthit/sdk/config";
import { runFlow } from "@worthit/sdk/testing";
import { deleteSpentRows } from "@worthit/worker";
import { describe, expect, onTestFinished, test } from "vitest";
import { ask, askEvent, askEvents, flowOf, latch, ownEvents } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, sumOf, until } from "../support/site.ts";
import { restoreDump } from "../upgrade/dump-files.ts";

const ASK = { title: "Go on?", minutes: 1 };
const SMOKE = messageEvent("smoke", "Iese fum din invertor!");

async function caseOn(flow, { data = {}, ...config } = {}) {
  const site = await openSite({ config: { flows: [flow], ...config } });
  await site.run(["ingest", "fast", "expensive"]);
  await site.push({ id: "c", type: "own", data });
  return site;
}

async function approvedResult(site) {
  await site.reaches("c", "waiting");
  await site.decide("c");
  return (await site.reaches("c", "done")).result;
}

describe("what a flow is handed", () => {
  test("is its own to change, so that what a person approves is what goes out", async () => {
    const flow = flowOf(
      async ({ data, receivedAt }, { step, settings, thresholds }) => {
        const order = await step.run("load", () => ({ total: 100 }));
        const { part } = await step.all("all", { part: () => ({ total: 100 }) });
        const record = await step.run("record", async ({ records, now }) => {
          const value = { total: 100 };
          const claiming = records.claim("k", value);
          value.total += 15;
          now.setFullYear(1999);
          return (await claiming).value;
        });
        const answer = await step.claude("answer", { model: "answer", prompt: "Hi", worth: { minutes: 5 } });
        answer.text += "!";
        const changed = [order, part, record, data.given, data.usual.inner, settings.fees, thresholds];
        for (const one of changed) one.total += 15;
        receivedAt.setFullYear(1999);
        await step.human("approve", ASK);
        await step.note("show", {
          result: { totals: changed.map(({ total }) => total), marks: answer.text.match(/!*$/)[0] },
        });
      },
      {
        data: z.object({ given: z.unknown(), usual: z.any().default({ inner: { total: 100 } }) }),
        settings: z.object({ fees: z.unknown() }),
        thresholds: { total: 100 },
      },
    );
    const [data, settings] = [{ given: { total: 100 } }, { fees: { total: 100 } }];
    const expected = { totals: Array(7).fill(115), marks: "!" };
    const site = await caseOn(flow, { data, settings });
    expect(await approvedResult(site)).toEqual(expected);
    expect(JSON.stringify(await site.case("c"))).not.toContain('"1999-');

    const given = {
      event: { data },
      settings,
      claude: { answer: "Hi" },
      decisions: { approve: { approved: true } },
    };
    expect((await runFlow(flow, given)).result).toEqual(expected);
  });

  test("has a generated default that is made once, and its event is still a duplicate", async () => {
    const line = z.object({ id: z.string().default(() => randomUUID()) });
    const flow = flowOf(
      async ({ data }, { step }) => {
        const first = await step.run("first", () => data);
        await step.human("approve", ASK);
        const same = JSON.stringify(first) === JSON.stringify(data);
        await step.note("show", {
          result: {
            same,
            isDate: data.at instanceof Date,
            ids: new Set(data.lines.map(({ id }) => id)).size,
          },
        });
      },
      { data: z.object({ at: z.date().default(() => new Date()), lines: z.array(line) }) },
    );
    const data = { lines: [{}, {}] };
    const site = await caseOn(flow, { data });
    expect(await approvedResult(site)).toEqual({ same: true, isDate: true, ids: 2 });
    expect(
      (await runFlow(flow, { event: { data }, decisions: () => ({ approved: true }) })).result.same,
    ).toBe(true);

    const resend = (data) => openIntake(site.system)({ event: { id: "c", type: "own", data } });
    expect(await resend(data)).toMatchObject({ status: "duplicate" });
    expect(await resend({ lines: [{}] })).toMatchObject({ status: "rejected" });
  });

  test("never has a number that JavaScript rounded, though one that the flow ignores does no harm", async () => {
    const flow = flowOf(async () => {}, { data: z.object({ user: z.coerce.string() }) });
    const intake = openIntake((await openSite({ config: { flows: [flow] } })).system);
    const send = (id, data) => intake({ body: `{"id":"${id}","type":"own","data":${data}}` });
    expect(await send("a", '{"user":123456789012345678}')).toMatchObject({
      field: "data.user",
      reason: expect.stringContaining("send it as text"),
    });
    expect(await send("b", '{"user":1,"other":123456789012345678}')).toMatchObject({ status: "accepted" });
    await expect(runFlow(flow, { event: { data: { user: 2 ** 60 } } })).rejects.toThrow(/send it as text/);
  });
});

describe("a step", () => {
  test("that comes after its flow's end raises an alert that names it", async () => {
    const flow = flowOf(async (_, { step }) => {
      for (const name of ["a", "b", "c"]) sleep(10).then(() => step.reply(name, { text: name }));
    });
    const site = await caseOn(flow);
    await until(async () =>
      expect(await site.alerts()).toMatchObject([
        { code: "late_steps", about: "c", message: expect.stringContaining('"a", "b", "c"') },
      ]),
    );
    await expect(runFlow(flow, { event: { data: {} } })).rejects.toThrow(/"a", "b", "c"/);
  });

  test.each([
    [
      "inside a task",
      (step) => step.all("both", { one: () => step.note("inner", {}) }),
      /inside the task of "both\/one"/,
    ],
    ["that returns a bigint", (step) => step.run("count", () => 1n), /Return it as text/],
  ])("%s is a fault at once", async (_, misstep, fault) => {
    const flow = flowOf((_, { step }) => misstep(step));
    expect((await (await caseOn(flow)).reaches("c", "waiting")).fault).toMatch(fault);
    await expect(runFlow(flow, { event: { data: {} } })).rejects.toThrow(fault);
  });
});

describe("a task", () => {
  test("is started again neither by its deadline nor by a loss of Redis", async () => {
    let runs = 0;
    const end = latch();
    const site = await caseOn(
      flowOf((_, { step }) => step.run("export", () => ++runs && end.opened), { deadline: "1h" }),
    );
    await until(() => expect(runs).toBe(1));
    await site.system.queues.fast.obliterate({ force: true });
    await site.setClock(Date.now() + 2 * 3_600_000);
    // The sweep has been past both once it has replaced the job of a later case.
    await site.sql`
      insert into worthit.cases (event_id, type, data, fingerprint, defer_asked, first_queue, queue, deadline_at, urgency, job_id, wake_at, moved_at)
      values ('later', 'gone', '{}', '', false, 'fast', 'fast', now(), 0, gen_random_uuid(), now(), now())`;
    await site.reaches("later", "waiting");
    end.open();
    await site.reaches("c", "done");
    expect(runs).toBe(1);
  });

  test("that times out is aborted, can write no more, and is tried again with the same key", async () => {
    const [keys, writes] = [[], []];
    const task = async ({ key, signal, records }) => {
      keys.push(key);
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      writes.push(await records.put("late", 1).catch((error) => error.message));
    };
    const flow = flowOf(async (_, { step }) =>
      step.note("show", {
        result: await step.try("slow", task, { timeout: "50ms", retry: { attempts: 2, backoff: "10ms" } }),
      }),
    );
    const failure = { ok: false, reason: "timeout", message: "The task did not end within 0.05 seconds." };
    expect((await (await caseOn(flow)).reaches("c", "done")).result).toEqual(failure);
    expect(keys).toEqual([keys[0], keys[0]]);
    expect(writes).toEqual([failure.message, failure.message]);
    expect((await runFlow(flow, { event: { data: {} } })).result).toEqual(failure);
  });

  test("of a run that has lost its case writes no record", async () => {
    const [go, errors] = [latch(), []];
    let started = false;
    const task = async ({ records }) => {
      started = true;
      await go.opened;
      for (const write of [records.put("a", 1), records.claim("b", 1), records.next("c")])
        write.catch((error) => errors.push(error.message));
    };
    const site = await caseOn(flowOf((_, { step }) => step.run("write", task)));
    await until(() => expect(started).toBe(true));
    await site.sql`update worthit.cases set epoch = epoch + 1`;
    go.open();
    await until(() => expect(errors).toEqual(Array(3).fill(expect.stringContaining("taken the case over"))));
    expect(await site.sql`select from worthit.records`).toHaveLength(0);
  });

  test("outlasts an outage of hours off the worker, even past its deadline", async () => {
    let attempts = 0;
    const task = () => (++attempts < 3 ? Promise.reject(new Error("Down")) : "up");
    const site = await caseOn(
      flowOf((_, { step }) => step.run("call", task, { retry: { attempts: 8, backoff: "2h" } }), {
        deadline: "1h",
      }),
    );
    for (const hours of [2, 4]) {
      await until(async () =>
        expect(
          await site.sql`
          select round(extract(epoch from wake_at - moved_at) / 3600)::int as hours, worker_id, expires_at from worthit.cases`,
        ).toEqual([{ hours, workerId: null, expiresAt: null }]),
      );
      await until(async () => expect(await site.system.queues.fast.getDelayedCount()).toBe(1));
      await site.system.queues.fast.promoteJobs();
    }
    expect((await site.reaches("c", "done")).steps).toMatchObject([{ result: { value: "up" } }]);
  });
});

describe("a report of smoke gets its advice", () => {
  const advice = (site) => until(async () => expect((await site.case("smoke"))?.reply).toContain("112"));

  test("behind 300 tasks that never return, and other flows go on", async () => {
    const never = latch();
    const site = await openSite({
      config: { flows: ["message", flowOf((_, { step }) => step.run("wait", () => never.opened))] },
      script: routeTo("template"),
    });
    onTestFinished(never.open);
    await site.run(["ingest", "fast"]);
    await site.push(...ownEvents(300), SMOKE, messageEvent("ordinary"));
    await advice(site);
    await site.reaches("ordinary", "done");
    expect(
      (await site.cases({ type: "own" })).filter(({ waitingFor }) => waitingFor === "flow").length,
    ).toBeGreaterThan(0);

    never.open();
    expect(await site.rests(302)).toEqual({ done: 301, waiting: 1 });
  });

  test("while Jev is down and its stand-in hangs in every slot, and maxWait ends those calls", async () => {
    const triage = flowOf(async (_, { step }) => {
      const questions = { q: { type: "noul", instructions: "So?" } };
      await step.note("show", {
        result: await step.triage("triage", { state: "x", questions, maxWait: "4s" }),
      });
    });
    const site = await openSite({
      config: { flows: ["message", triage] },
      script: ({ provider }) => ({ fault: provider === "jev" ? "no_credit" : "hang" }),
    });
    await site.run(["ingest", "fast"], { concurrency: 2 });
    await site.push(...ownEvents(4));
    await until(() => expect(site.simulator.requests.filter(({ body }) => body.messages)).toHaveLength(2));
    await site.push(SMOKE);
    await advice(site);
    expect(await site.sql`select from worthit.ledger where kind = 'presumed'`).toHaveLength(0);

    expect(await site.rests(5)).toEqual({ done: 4, waiting: 1 });
    expect(await site.sql`select closed_for from worthit.providers where name = 'claude'`).toEqual([
      { closedFor: null },
    ]);
    await site.expectBalanced({ exact: false });
  });
});

test("a subject who floods gets few acknowledgements and one alert, and still gets advice and a person's words", async () => {
  const site = await openSite({ script: routeTo("template") });
  await site.setClock("2027-01-10T10:00:00Z");
  await site.run(["ingest", "fast"]);
  const from = (id, text) => messageEvent(id, text, { subject: "robot" });
  await site.push(
    ...Array.from({ length: 100 }, (_, index) => from(`m-${index}`, "Vreau să vorbesc cu un om")),
  );
  await site.rests(100);
  await site.push(from("smoke", "Iese fum din invertor!"));
  await site.decide((await site.inbox()).findLast(({ id }) => id !== "smoke").id, { text: "Vă sunăm." });
  await site.rests(101);

  const replies = (await site.outcomes())
    .filter(({ type }) => type === "case.replied")
    .map(({ data }) => data);
  expect(replies.filter(({ caseId, automatic }) => automatic && caseId !== "smoke").length).toBeOneOf([1, 2]);
  expect(replies.filter(({ text }) => text.includes("112") || text === "Vă sunăm.")).toHaveLength(2);
  expect((await site.alerts()).map(({ code }) => code).sort()).toEqual(["danger", "flood"]);
});

describe("a change of", () => {
  test("currency is refused once there is history, and a report keeps the books' own", async () => {
    const site = await caseOn(flowOf(async () => {}));
    await site.reaches("c", "done");
    await expect(site.run(["fast"], { changes: { currency: "USD" } })).rejects.toThrow(
      /keeps its books in RON.*new database/,
    );
    const config = resolveConfig({ currency: "USD" });
    const reader = await openStore({
      config,
      log: site.system.log,
      databaseUrl: site.env.DATABASE_URL,
      readOnly: true,
    });
    onTestFinished(reader.close);
    expect(reader.rules.currency).toBe("RON");
  });

  test("time zone at midday gives no second allowance, until the old day is over", async () => {
    const site = await openSite({
      config: { flows: [ask], budgets: { expensive: { day: "0.002 USD" } }, nightly: { at: "23:00" } },
    });
    await site.setClock("2027-01-10T12:00:00Z");
    const before = await site.run(["ingest", "expensive"]);
    await site.push(...askEvents(30));
    await site.rests(30);
    await before.stop();

    await site.run(["ingest", "expensive"], { changes: { timeZone: "Pacific/Auckland" } });
    await site.push(askEvent("after"));
    await site.reaches("after", "deferred");
    expect(Number(sumOf(await site.ledger()))).toBeLessThanOrEqual(0.002);

    await site.setClock("2027-01-10T22:00:01Z");
    await site.push(askEvent("next-day"));
    await site.reaches("next-day", "done");
  });
});

test("a command that only reads leaves an older database as it is", async () => {
  const site = await openSite();
  const env = { DATABASE_URL: await restoreDump("0.1.0.sql") };
  expect(await site.cli(["cases"], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("worthit migrate"),
  });
  expect((await site.cli(["migrate"], { env })).stdout).toMatch(/^Applied/);
});

test("a lost urgent job is replaced before the backlog's", async () => {
  const order = [];
  const flow = flowOf(({ id }, { step }) => step.run("seen", () => order.push(id)), {
    urgency: (data) => data?.urgency ?? 0,
  });
  const site = await openSite({ config: { flows: [flow] } });
  const intake = openIntake(site.system);
  await Promise.all(ownEvents(1500).map((event) => intake({ event })));
  await intake({ event: { id: "urgent", type: "own", data: { urgency: 3 } } });
  await site.system.dispatcher.flushed();
  await site.system.queues.fast.obliterate({ force: true });
  await site.setClock(Date.now() + 10_000);
  await site.run(["fast"], { concurrency: 2 });
  await until(() => expect(order).toContain("urgent"));
  expect(order.indexOf("urgent")).toBeLessThan(20);
});

test("the tickets of drawn numbers are deleted once their case is done, and the counter goes on", async () => {
  const site = await caseOn(flowOf((_, { step }) => step.run("draw", ({ records }) => records.next("n"))));
  await site.reaches("c", "done");
  await deleteSpentRows(site.system);
  expect(await site.sql`select space, value from worthit.records`).toEqual([{ space: "counter", value: 1 }]);
});
