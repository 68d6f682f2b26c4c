import { beginNight } from "@worthit/cases";
import { describe, expect, test } from "vitest";
import { ask, askEvent, askEvents, caseOf, latch } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const NO_DAY = { expensive: { day: "0 USD" } };

async function deferredSite(events, { config, script, roles, ...rest } = {}) {
  const site = await openSite({
    config: { flows: [ask], ...config, budgets: { ...NO_DAY, ...config?.budgets } },
    script,
    ...rest,
  });
  await site.setClock("2027-01-10T10:00:00Z");
  await site.run(roles);
  await site.push(...events);
  expect(await site.rests(events.length)).toEqual({ deferred: events.length });
  return site;
}

const requestsOf = (site, method, path) =>
  site.simulator.requests.filter(
    (request) => request.path.endsWith(path) && (method === "POST") === Boolean(request.body),
  );

/** Gives the directive for the first call of a kind, and nothing after that. */
function once(kind, directive) {
  let used = false;
  return (call) => {
    if (used || call.kind !== kind) return undefined;
    used = true;
    return directive;
  };
}

describe("the night", () => {
  test("that was missed runs when a nightly worker next starts, once for its date", async () => {
    const site = await deferredSite(askEvents(3), { roles: ["ingest", "expensive"] });
    await site.setClock("2027-01-11T06:00:00Z");
    await Promise.all([site.run(["nightly"]), site.run(["nightly"])]);

    await until(async () => expect(await site.cases({ state: "done" })).toHaveLength(3));
    expect(await site.sql`select day from worthit.nights`).toEqual([{ day: "2027-01-11" }]);
    expect(requestsOf(site, "POST", "/batches")).toHaveLength(1);
    await site.expectBalanced();
  });

  // A job with a used id is dropped, as reported in https://github.com/taskforcesh/bullmq/issues/1337
  test("takes the best value first, says why the rest is left, and runs it the next night", async () => {
    const dear = { maxTokens: 4000 };
    const site = await deferredSite(
      [askEvent("low", { ...dear, minutes: 1 }), askEvent("high", { ...dear, minutes: 9 })],
      {
        config: { budgets: { nightly: { day: "0.0015 USD" } } },
        script: ({ kind }) =>
          kind === "batch_item" ? { text: "x", usage: { inputTokens: 10, outputTokens: 4000 } } : undefined,
      },
    );
    await site.setClock("2027-01-10T23:59:00Z");
    await site.night();
    await site.reaches("high", "done");
    const { stdout } = await site.cli(["drain", "--wait"]);
    expect(stdout).toContain("1: It does not fit in what is left of budgets.nightly.day.");

    await site.setClock("2027-01-11T00:00:01Z");
    await until(async () =>
      expect(
        await site.sql`select from worthit.cases where state = 'deferred' and wake_at > worthit.now()`,
      ).toHaveLength(1),
    );
    await until(async () =>
      expect(await site.sql`select from worthit.nights where finished_at is null`).toHaveLength(0),
    );
    await site.setClock("2027-01-12T00:00:01Z");
    expect((await site.reaches("low", "done")).result).toHaveProperty("model");
    await site.expectBalanced();
  });

  test("waits for a live call's hold to shrink, rather than leave a step that will then fit", async () => {
    const answer = latch();
    const site = await openSite({
      config: { flows: [ask], budgets: { total: { day: "0.003 USD" } } },
      script: ({ kind }) => (kind === "call" ? answer.opened : undefined),
    });
    await site.run();
    await site.push(
      askEvent("live", { maxTokens: 4000 }),
      askEvent("deferred", { maxTokens: 4000 }, { defer: true }),
    );
    await site.reaches("deferred", "deferred");
    await until(() => expect(site.simulator.requests).toHaveLength(1));
    const night = site.night();
    await until(async () =>
      expect(await site.sql`select from worthit.windows where key like 'nightly/%'`).not.toHaveLength(0),
    );

    answer.open();
    await night;
    expect(await site.rests(2)).toEqual({ done: 2 });
  });

  test("ends a step that could never fit, and names the setting", async () => {
    const site = await deferredSite([askEvent("a")], {
      config: { budgets: { nightly: { day: "0.0001 USD" } } },
    });
    await site.night();
    expect((await site.reaches("a", "done")).result).toMatchObject({
      reason: "out_of_budget",
      message: expect.stringContaining("budgets.nightly.day"),
    });
  });

  test("does not get a step whose deadline comes first", async () => {
    const site = await openSite({ config: { flows: [{ ...ask, deadline: "3h" }], budgets: NO_DAY } });
    await site.setClock("2027-01-10T10:00:00Z");
    await site.run();
    await site.push(askEvent("a"));
    expect((await site.reaches("a", "done")).result).toMatchObject({ reason: "past_deadline" });
  });

  test("gets the paid work of an event that asks for it", async () => {
    const site = await openSite({ config: { flows: [ask] } });
    await site.run();
    await site.push(askEvent("a", {}, { defer: true }));
    expect(await site.reaches("a", "deferred")).toMatchObject({ waitingFor: "asked" });
    await site.night();
    expect(site.calls("claude")).toMatchObject([{ batch: true }]);
  });

  test("charges each item once, with two pollers and a download that is cut halfway", async () => {
    const site = await deferredSite(askEvents(20), { script: once("batch_results", { fault: "cut" }) });
    await site.run(["nightly"]);
    await site.night();

    expect(await site.rests(20)).toEqual({ done: 20 });
    expect(requestsOf(site, "GET", "/results").length).toBeGreaterThan(1);
    expect((await site.ledger()).filter(({ kind }) => kind !== "outcome")).toHaveLength(20);
    await site.expectBalanced();
  });

  test("frees the cases of a batch that cannot be read, corrects their charge once it can be, and deletes it", async () => {
    let unreadable = null;
    const script = ({ kind }) => {
      if (kind !== "batch_results" || unreadable === false) return undefined;
      unreadable = true;
      return { fault: "server_error" };
    };
    const site = await deferredSite(askEvents(2), { script });
    await beginNight(site.system);
    await until(() => expect(unreadable).not.toBeNull());
    await site.skip("27h");
    await until(async () => expect(await site.alerts()).toMatchObject([{ code: "batch_lost" }]));

    unreadable = false;
    await until(async () => {
      await site.skip("2h");
      expect(await site.sql`select from worthit.batches where poll_at is not null`).toHaveLength(0);
    });
    await site.expectBalanced();
    const deleted = site.simulator.requests.filter(({ method }) => method === "DELETE");
    expect(deleted.length).toBeGreaterThanOrEqual((await site.sql`select from worthit.batches`).length);
  });

  test("adopts a batch whose creation had no clear reply, and never posts it again", async () => {
    const site = await deferredSite(askEvents(5), { script: once("batch_create", { fault: "cut" }) });
    await site.night();

    expect(await site.rests(5)).toEqual({ done: 5 });
    expect(requestsOf(site, "POST", "/batches")).toHaveLength(1);
    await site.expectBalanced();
  });

  test("presumes the holds of a batch that never shows, and tries its steps again", async () => {
    const site = await deferredSite(askEvents(2), {
      config: { nightly: { confirmWithin: "500ms" } },
      script: once("batch_create", { fault: "gateway_html" }),
    });
    await site.night();

    expect(await site.rests(2)).toEqual({ done: 2 });
    expect((await site.ledger()).map(({ kind }) => kind).filter((kind) => kind !== "outcome")).toEqual([
      "presumed",
      "presumed",
      "call",
      "call",
    ]);
    expect(await site.alerts()).toMatchObject([{ code: "batch_lost" }]);
    await site.expectBalanced({ exact: false });
  });

  test("releases the holds of a batch that was not taken, and of items that failed, and tries again", async () => {
    const [create, item] = [
      once("batch_create", { fault: "overloaded" }),
      once("batch_item", { fault: "expired" }),
    ];
    const site = await deferredSite(askEvents(3), { script: (call) => create(call) ?? item(call) });
    await site.night();

    expect(await site.rests(3)).toEqual({ done: 3 });
    await site.expectBalanced();
  });

  test("gives a refused item to the fallback model, in a batch too", async () => {
    const site = await deferredSite([askEvent("a")], { script: once("batch_item", { refuse: "cyber" }) });
    await site.night();

    expect((await site.reaches("a", "done")).result).toEqual({ model: "claude-sonnet-5" });
    expect(site.calls("claude")).toMatchObject([
      { batch: true, costUsd: "0" },
      { batch: true, model: "claude-sonnet-5" },
    ]);
    await site.expectBalanced();
  });

  test("makes ordinary calls on Foundry, under the nightly budget", async () => {
    const site = await deferredSite(askEvents(3), { roles: ["ingest", "expensive"] });
    await site.run(["nightly"], { env: site.simulator.foundryEnv });
    await site.night();

    expect(await site.rests(3)).toEqual({ done: 3 });
    expect(site.simulator.requests.map(caseOf).sort()).toEqual(["a-0", "a-1", "a-2"]);
    expect((await site.ledger()).filter(({ kind }) => kind === "call")).toMatchObject(
      Array(3).fill({ queue: "nightly", batch: false }),
    );
    await site.expectBalanced();
  });
});

describe("a night whose batches take hours", () => {
  const HOUR_MS = 3_600_000;

  function slowBatches() {
    const { opened, open } = latch();
    return { script: async ({ kind }) => void (kind === "batch_item" && (await opened)), endBatches: open };
  }
  const running = (site) => site.sql`select size from worthit.batches where state = 'running'`;

  test("spends its budget on ordinary calls before it lets steps miss their deadline", async () => {
    const { script, endBatches } = slowBatches();
    const flows = [{ ...ask, deadline: "26h" }];
    const site = await deferredSite(askEvents(40, { maxTokens: 20_000 }), {
      script,
      config: { flows, budgets: { nightly: { day: "0.03 USD" } } },
    });
    await site.setClock("2027-01-11T00:00:01Z");
    await until(async () => expect(await running(site)).toEqual([{ size: 5 }]));
    await site.setClock(Date.parse("2027-01-11T00:00:00Z") + 6 * HOUR_MS);
    endBatches();

    await until(async () => {
      // A poll just before the batch's end would put off the next one by a minute.
      await site.sql`update worthit.batches set poll_at = worthit.now() where state = 'running'`;
      expect(await site.cases({ route: "model" })).toHaveLength(40);
    });
    expect((await site.ledger()).filter(({ batch }) => batch)).toHaveLength(5);
    await site.expectBalanced();
  });

  test("keeps money for its best step, however much lesser work keeps arriving", async () => {
    const { script, endBatches } = slowBatches();
    const site = await deferredSite(askEvents(10), {
      script,
      config: { budgets: { nightly: { day: "0.012 USD" } } },
    });
    await beginNight(site.system);
    await until(async () => expect(await running(site)).toHaveLength(1));
    await site.push(askEvent("best", { maxTokens: 36_000, minutes: 600 }));
    await until(async () =>
      expect(await site.sql`select from worthit.nights where full_until is not null`).toHaveLength(1),
    );
    await site.push(...Array.from({ length: 20 }, (_, index) => askEvent(`lesser-${index}`)));
    await site.rests(31);
    expect(await running(site)).toHaveLength(1);

    endBatches();
    expect((await site.reaches("best", "done")).route).toBe("model");
  });

  test("takes a close deadline before more value, and has several batches under way", async () => {
    const { script, endBatches } = slowBatches();
    const flows = [ask, { ...ask, type: "soon", deadline: "20h" }];
    const events = [askEvent("valuable", { minutes: 600 }), askEvent("close", {}, { type: "soon" })];
    const site = await deferredSite(events, { script, config: { flows } });
    await site.setClock("2027-01-11T00:00:01Z");
    await until(async () => expect(await running(site)).toHaveLength(2));
    endBatches();
    expect(requestsOf(site, "POST", "/batches").map(caseOf)).toEqual(["close", "valuable"]);
  });
});
