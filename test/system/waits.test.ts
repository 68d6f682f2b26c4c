import {
  cancelCase,
  cancelTag,
  closeFault,
  erasePersonalData,
  findPersonalData,
  openIntake,
  progressOf,
} from "@worthit/cases";
import { defineFlow, Outcome, streamProducer, z } from "@worthit/sdk";
import { resolveConfig } from "@worthit/sdk/config";
import { whatIf } from "@worthit/tuning";
import { wakeDue } from "@worthit/worker";
import { describe, expect, test } from "vitest";
import { ask, askEvent, caseOf, flowOf, latch, ownEvent, question, signalEvent } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);

async function running(flows, options = {}) {
  const site = await openSite({ ...options, config: { flows, ...options.config } });
  return Object.assign(site, { workers: await site.run() });
}

test("a sleeping case has no job, wakes at its time, and has its deadline moved", async () => {
  const site = await running([
    flowOf(async (_, { step }) => {
      await step.sleep("past", new Date(0));
      await step.sleep("grace", "3d");
      await step.note("result", { result: await step.claude("answer", question("So?")) });
    }),
  ]);
  await site.push(ownEvent("c"));
  const asleep = await site.reaches("c", "sleeping");
  expect(asleep).toMatchObject({ waitingFor: "time", queue: null });
  await site.skip("71h");
  expect(await site.system.db.transaction(wakeDue)).toBe(0);
  await site.skip("1h");
  const done = await site.reaches("c", "done");
  expect(done.result.ok).toBe(true);
  expect((Date.parse(done.deadline) - Date.parse(asleep.deadline)) / 3_600_000).toBeCloseTo(72, 1);

  const { notReplayed, changed } = await whatIf(site.system, { config: site.system.config, keys: [] });
  expect([notReplayed.cases, changed]).toEqual([0, []]);
  await site.expectBalanced();
});

describe("a signal", () => {
  const options = { signal: "paid", schema: z.object({ amount: z.string() }), timeout: "14d" };
  const twice = flowOf(async (_, { step }) =>
    step.note("result", {
      result: { waits: [await step.waitFor("first", options), await step.waitFor("second", options)] },
    }),
  );
  const paid = (id, caseId, amount) => signalEvent(id, caseId, "paid", { amount });
  const amountsOf = ({ result }) => result.waits.map(({ value, reason }) => value?.amount ?? reason);

  test("counts once however often it is sent, even before its case, and the next wait takes the next", async () => {
    const site = await running([twice]);
    const intake = openIntake(site.system);
    const statusOf = async (event) => (await intake({ event })).status;
    expect([await statusOf(paid("s-1", "c", "1")), await statusOf(paid("s-1", "c", "1"))]).toEqual([
      "accepted",
      "duplicate",
    ]);
    expect(await statusOf(paid("s-1", "c", "9"))).toBe("rejected");

    await site.push(ownEvent("c"));
    expect(await site.reaches("c", "sleeping")).toMatchObject({ waitingFor: "signal" });
    expect(await statusOf(paid("s-1", "c", "1"))).toBe("duplicate");
    expect(await site.cli(["signal", "c", "paid", '{"amount":"2"}'])).toMatchObject({ code: 0 });
    expect(amountsOf(await site.reaches("c", "done"))).toEqual(["1", "2"]);
  });

  test("of the wrong shape is rejected, and the wait goes on to its time-out", async () => {
    const site = await running([twice]);
    await site.push(ownEvent("c"), paid("s-1", "c", 120));
    await until(async () =>
      expect(await site.outcomes()).toMatchObject([
        {
          type: "event.rejected",
          data: { caseId: "s-1", reason: expect.stringContaining("data.value.amount") },
        },
      ]),
    );
    const { redis, config } = site.system;
    await streamProducer({ redis, redisPrefix: config.redisPrefix }).signal(
      "c",
      "paid",
      { amount: "120" },
      { id: "s-1" },
    );
    await until(async () => expect((await site.case("c")).steps).toHaveLength(2));
    await site.skip("14d");
    expect(amountsOf(await site.reaches("c", "done"))).toEqual(["120", "timeout"]);
  });

  test("in the very moment of the time-out is taken once or stays, and is never lost", async () => {
    const site = await running([twice]);
    await site.push(...range(60).map((nth) => ownEvent(`c-${nth}`)));
    await site.rests(60);
    const intake = openIntake(site.system);
    await site.skip("14d");
    await Promise.all(
      range(60).map(async (nth) => {
        // The first signals come before the sweep, and the last after their case's time-out has been journalled.
        if (nth === 20) await site.system.db.transaction(wakeDue);
        if (nth > 20) await new Promise((resolve) => setTimeout(resolve, 3 * nth));
        if (nth === 59) await until(async () => expect((await site.case("c-59")).steps).toHaveLength(2));
        await intake({ event: paid(`s-${nth}`, `c-${nth}`, "1") });
      }),
    );
    await until(async () =>
      expect(await site.sql`select from worthit.signals where name is not null`).toHaveLength(0),
    );
    await site.rests(60);
    await site.skip("14d");
    await until(async () => expect(await site.rests(60)).toEqual({ done: 60 }));
    const orders = await Promise.all(
      range(60).map(async (nth) => amountsOf(await site.case(`c-${nth}`)).join()),
    );
    expect(new Set(orders)).toEqual(new Set(["1,timeout", "timeout,1"]));
    await site.expectBalanced();
  });

  test("that races its case's opening always wakes it", async () => {
    const site = await running([flowOf((_, { step }) => step.waitFor("paid"))]);
    const intake = openIntake(site.system);
    await Promise.all(
      range(200).map(async (nth) => {
        await site.push(ownEvent(`c-${nth}`));
        await new Promise((resolve) => setTimeout(resolve, nth));
        await intake({ event: paid(`s-${nth}`, `c-${nth}`, "1") });
      }),
    );
    await until(async () => expect(await site.rests(200)).toEqual({ done: 200 }));
  });

  test("is exported and erased with its case's subject, and is forgotten 30 days after no case came", async () => {
    const site = await running([twice]);
    await site.push(
      ownEvent("c", {}, { subject: "ana" }),
      signalEvent("s-1", "c", "other", "Her secret"),
      paid("s-2", "nobody", "1"),
    );
    await site.reaches("c", "sleeping");
    expect(JSON.parse((await site.cli(["export", "ana"])).stdout).signals).toMatchObject([
      { caseId: "c", value: "Her secret" },
    ]);
    await erasePersonalData(site.system, await findPersonalData(site.system, "ana"));
    expect(await openIntake(site.system)({ event: paid("s-3", "c", "1") })).toMatchObject({
      status: "duplicate",
    });
    expect(await site.sql`select event_id from worthit.signals`).toEqual([{ eventId: "s-2" }]);

    await site.skip("31d");
    await site.run([]);
    await until(async () => expect(await site.sql`select from worthit.signals`).toHaveLength(0));
  });
});

const child = defineFlow({
  type: "child",
  data: z.object({ nth: z.number(), does: z.enum(["fault", "wait", "ask"]).optional() }),
  async run({ data: { nth, does } }, { step }) {
    if (does === "fault") await step.sleep("never", "soon");
    if (does === "wait") await step.waitFor("never");
    if (does === "ask") await step.claude("answer", question(`Child ${nth}`));
    await step.note("result", { result: { nth } });
  },
});
const parent = flowOf(async ({ data }, { step }) =>
  step.note("result", { result: { all: await step.each("all", child, data.items) } }),
);

describe("children", () => {
  test("give their results in order, however they end, and share their parent's subject and tag", async () => {
    const site = await running([parent, child]);
    const items = [
      { nth: 0, does: "ask" },
      { nth: 1, does: "fault" },
      { nth: 2, does: "wait" },
      ...range(1200).map((nth) => ({ nth: nth + 3 })),
    ];
    await site.push(
      ownEvent("p", { items }, { subject: "ana", tag: "march" }),
      ownEvent("none", { items: [] }),
    );
    expect(await site.rests(1205)).toEqual({ done: 1202, waiting: 1, sleeping: 2 });
    const children = await site.cases({ parent: "p" });
    expect(children[0]).toMatchObject({ subject: "ana", tag: "march", parentId: "p" });
    expect(await openIntake(site.system)({ event: ownEvent(`${children[0].id}0`) })).toMatchObject({
      status: "rejected",
      field: "id",
    });

    await Promise.all([
      closeFault(site.system, children[1].id, { by: "ana" }),
      cancelCase(site.system, children[2].id, { by: "ana" }),
    ]);
    const { all } = (await site.reaches("p", "done")).result;
    expect(all.map(({ result, reason }) => result?.nth ?? reason)).toEqual([
      0,
      "closed",
      "cancelled",
      ...range(1200).map((nth) => nth + 3),
    ]);
    await site.expectBalanced();
  });

  test("are not opened at all if one item is wrong", async () => {
    const site = await running([parent, child]);
    await site.push(ownEvent("p", { items: [{ nth: 0 }, { nth: "1" }] }));
    expect((await site.reaches("p", "waiting")).fault).toMatch(/at index 1.*data.nth/);
    expect(await site.cases()).toHaveLength(1);
  });
});

test.each([
  [{ limit: 3 }, 3],
  [{ limit: 1, by: "subject" }, 2],
])("a concurrency of %j holds across workers, and counts no case that waits", async (concurrency, most) => {
  const now = new Set();
  const peaks = [];
  const flow = flowOf(
    async ({ id, subject, data }, { step }) => {
      if (data.waits) return step.waitFor("never");
      await step.run("work", async () => {
        now.add(`${subject} ${id}`);
        peaks.push([...now]);
        await new Promise((resolve) => setTimeout(resolve, 40));
        now.delete(`${subject} ${id}`);
      });
    },
    { concurrency },
  );
  const site = await running([flow]);
  await site.run(["fast"]);
  await site.push(
    ...range(30).map((nth) => ownEvent(`c-${nth}`, { waits: nth < 6 }, { subject: `s-${nth % 2}` })),
  );
  expect(await site.rests(30)).toEqual({ sleeping: 6, done: 24 });
  expect(Math.max(...peaks.map(({ length }) => length))).toBe(most);
  if (concurrency.by)
    expect(peaks.filter(([one, other]) => one.slice(0, 3) === other?.slice(0, 3))).toEqual([]);
});

describe("a cancel", () => {
  test("ends a case whatever it waits for, with its children, and a call under way is still booked", async () => {
    const call = latch();
    const person = flowOf((_, { step }) => step.human("ask", { title: "?", minutes: 1 }), { type: "person" });
    const site = await running([ask, parent, child, person], {
      config: { budgets: { expensive: { day: "0.5 USD" } } },
      script: (sent) => (caseOf(sent) === "calling" ? call.opened : undefined),
    });
    const dear = { model: "agent", maxTokens: 25_000, minutes: 600 };
    const tag = { tag: "march" };
    await site.push(
      askEvent("deferred", {}, { defer: true, ...tag }),
      { id: "waiting", type: "person", ...tag },
      ownEvent("p", { items: [{ nth: 0 }, { nth: 1, does: "wait" }, { nth: 2, does: "fault" }] }),
    );
    await site.rests(6);
    await site.push(askEvent("calling", dear, tag));
    await until(() => expect(site.simulator.requests).toHaveLength(1));
    await site.push(askEvent("in-line", dear, tag));
    await until(async () => expect(await site.case("in-line")).toMatchObject({ waitingFor: "budget" }));

    expect(await cancelTag(site.system, "march", { by: "ana" })).toBe(4);
    expect(await site.cli(["cancel", "p", "missing", "--by", "ana", "--reason", "Paid"])).toMatchObject({
      code: 1,
      stdout: "p: cancelled, with 2 child cases.\n",
    });
    call.open();
    expect(await site.rests(8)).toEqual({ done: 8 });
    expect(await site.inbox()).toEqual([]);
    const endings = (await site.outcomes())
      .map((outcome) => Outcome.parse(outcome).data)
      .filter(({ final }) => final);
    expect(endings.map(({ cancelled }) => cancelled ?? false).sort()).toEqual([
      false,
      ...Array(7).fill(true),
    ]);
    expect(await progressOf(site.system, "march")).toMatchObject({ cases: 4, cancelled: 4 });

    await site.night();
    await site.expectBalanced();
    expect(site.calls("claude")).toHaveLength(1);
  });

  test("by event follows its case on the stream, and is rejected if there is none", async () => {
    const site = await openSite({ config: { flows: [flowOf((_, { step }) => step.waitFor("never"))] } });
    const cancel = (id, caseId) => ({
      id,
      type: "worthit.cancel",
      data: { caseId, by: "shop", reason: null },
    });
    await site.push(ownEvent("c"), cancel("x-1", "c"), cancel("x-1", "c"), cancel("x-2", "missing"));
    await site.run();
    await until(async () =>
      expect(await site.outcomes()).toMatchObject([
        { type: "case.closed", data: { caseId: "c", cancelled: true, by: "shop", final: true } },
        { type: "event.rejected", data: { caseId: "x-2", field: "data.caseId" } },
      ]),
    );
  });
});

describe("a schedule", () => {
  const daily = (schedule) => flowOf(async () => {}, { data: z.object({ due: z.string() }), schedule });

  test("opens one case however many processes run, and after downtime only the latest", async () => {
    const site = await openSite({
      config: { flows: [daily({ cron: "0 8 * * *", data: (due) => ({ due }) })] },
    });
    await site.setClock("2027-03-26T05:00:00Z");
    await Promise.all([site.run(), site.run([]), site.run([])]);
    await until(async () => expect(await site.sql`select from worthit.schedules`).toHaveLength(1));
    await site.setClock("2027-03-26T06:00:00Z");
    await site.rests(1);
    await site.setClock("2027-03-30T12:00:00Z");
    await site.rests(2);
    const dues = await Promise.all(
      (await site.cases()).map(async ({ id }) => (await site.case(id)).data.due),
    );
    expect(dues).toEqual(["2027-03-26T06:00:00.000Z", "2027-03-30T05:00:00.000Z"]);
  });

  test.each([
    [{ cron: "8 *" }, "five fields"],
    [{ cron: "0 25 * * *" }, "cannot be used"],
    [{ cron: "0 8 * * *" }, "data.due"],
  ])("of %j is refused at the start", (schedule, message) => {
    expect(() => resolveConfig({ flows: [daily(schedule)] })).toThrow(message);
  });
});

test("a signal on which the schema throws is rejected under its own subject, and the next is taken", async () => {
  const schema = z.string().refine((amount) => BigInt(amount) > 0n);
  const flow = flowOf(async (_, { step }) =>
    step.note("result", { result: await step.waitFor("paid", { schema }) }),
  );
  const site = await openSite({ config: { flows: [flow] } });
  await site.run();
  await site.push(
    { ...signalEvent("s-1", "c", "paid", "abc"), subject: "member-17" },
    signalEvent("s-2", "c", "paid", "5"),
    ownEvent("c"),
  );
  expect((await site.reaches("c", "done")).result).toMatchObject({ value: "5" });
  expect(await site.sql`select subject from worthit.rejections`).toEqual([{ subject: "member-17" }]);
});

test("a signal does not overtake an earlier cancel, and a cancelled case starts no task", async () => {
  const [reached, gate] = [latch(), latch()];
  let paid = false;
  const flow = flowOf(async ({ id }, { step }) => {
    if (id === "slow") await Promise.resolve(reached.open()).then(() => gate.opened);
    else await step.waitFor("go", {});
    await step.run("pay", () => {
      paid = true;
    });
  });
  const site = await openSite({ config: { flows: [flow] } });
  const workers = await site.run();
  await site.push(ownEvent("slow"), ownEvent("c"));
  await Promise.all([reached.opened, site.reaches("c", "sleeping")]);

  const intake = openIntake(site.system);
  const cancel = (caseId) =>
    intake({ event: { id: `x-${caseId}`, type: "worthit.cancel", data: { caseId, by: "platform" } } });
  const sent = [];
  await site.sql.begin(async (sql) => {
    await sql`select from worthit.cases where event_id = 'slow' for update`;
    sent.push(cancel("slow"));
    await new Promise((resolve) => setTimeout(resolve, 100));
    sent.push(cancel("c"), intake({ event: signalEvent("s", "c", "go", null) }));
    await new Promise((resolve) => setTimeout(resolve, 500));
  });
  await Promise.all(sent);
  gate.open();
  await workers.stop();
  expect(paid).toBe(false);
});
