import { changeTenant } from "@worthit/cases";
import { describe, expect, test } from "vitest";
import { ask, askEvent, caseOf, latch } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";
import { eventsOf, send } from "../support/tenants.ts";

const tenantsCalled = ({ simulator }) =>
  simulator.requests
    .flatMap(({ body }) => body?.requests ?? body?.messages ?? [])
    .map((body) => caseOf({ body }).split("-")[0]);

const shareOf = (tenant, names) => names.filter((name) => name === tenant).length / names.length;

const ROOMY = { expensive: { day: null }, nightly: { day: null } };

describe("turns", () => {
  const weighted = { three: { weight: 3 } };

  /** The two tenants have 300 cases each, and "one" came first. */
  async function busySite(config, options, rest) {
    const site = await openSite({
      config: { flows: [ask], tenants: weighted, budgets: ROOMY, ...config },
      ...options,
    });
    await send(site, ...eventsOf("one", 300, {}, rest));
    await send(site, ...eventsOf("three", 300, {}, rest));
    return site;
  }

  async function expectThreeToOne(site, { from, to }) {
    await until(() => expect(tenantsCalled(site).length).toBeGreaterThan(to));
    const share = shareOf("three", tenantsCalled(site).slice(from, to));
    expect(share / (1 - share)).toBeGreaterThan(2.7);
    expect(share / (1 - share)).toBeLessThan(3.3);
  }

  test("on a queue, weights of 3 and 1 get 3 to 1", async () => {
    const site = await busySite();
    await site.run(["expensive"]);
    await expectThreeToOne(site, { from: 0, to: 360 });
  });

  test("a newcomer passes a backlog, and urgency goes before any turn", async () => {
    const site = await openSite({ config: { flows: [ask], tenants: {}, budgets: ROOMY } });
    await send(site, ...eventsOf("big", 600));
    await send(
      site,
      askEvent("small-0", {}, { tenant: "small" }),
      askEvent("urgent-0", { urgency: 2 }, { tenant: "big" }),
    );
    await site.run(["expensive"], { concurrency: 1 });
    await until(() => expect(tenantsCalled(site).slice(0, 4)).toEqual(["urgent", "big", "big", "small"]));
  });

  /** Lets all cases reach the line behind a first call that hangs, so that only the line decides their order. */
  async function inOneLine(config, parkedOn) {
    const gate = latch();
    const site = await openSite({
      config: { flows: [ask], tenants: weighted, budgets: ROOMY, ...config },
      script: () => gate.opened,
    });
    await site.run(["expensive"]);
    const parked = (count) =>
      until(async () =>
        expect(
          (await site.sql`select from worthit.cases where parked_on = ${parkedOn}`).length,
        ).toBeGreaterThan(count),
      );
    await send(site, ...eventsOf("one", 60, { maxTokens: 100_000 }));
    await parked(50);
    await send(site, ...eventsOf("three", 60, { maxTokens: 100_000 }));
    await parked(110);
    gate.open();
    return site;
  }

  test("in a budget's line", async () => {
    await expectThreeToOne(await inOneLine({ budgets: { expensive: { day: "0.09 USD" } } }, "budget"), {
      from: 1,
      to: 69,
    });
  });

  test("under a flow's concurrency", async () => {
    await expectThreeToOne(await inOneLine({ flows: [{ ...ask, concurrency: { limit: 1 } }] }, "flow"), {
      from: 1,
      to: 69,
    });
  });

  test("under a request rate", async () => {
    const site = await openSite({
      config: { flows: [ask], tenants: weighted, claude: { requestsPerMinute: 1200 } },
    });
    await site.sql`update worthit.providers set closed_for = 'paused' where name = 'claude'`;
    await site.run(["expensive"]);
    for (const [index, tenant] of ["one", "three"].entries()) {
      await send(site, ...eventsOf(tenant, 360));
      await until(async () =>
        expect(await site.sql`select from worthit.cases where parked_on = 'claude'`).toHaveLength(
          360 * (index + 1),
        ),
      );
    }
    await site.sql`update worthit.providers set closed_for = null`;
    // A second's 20 calls start together, in any order, so the count must span many seconds.
    await expectThreeToOne(site, { from: 0, to: 400 });
  });

  test("at night, when the budget is short, whatever the other tenant's steps are worth", async () => {
    const site = await openSite({
      config: { flows: [ask], tenants: weighted, budgets: { nightly: { day: "0.02 USD" } } },
      script: () => ({ usage: { inputTokens: 10, outputTokens: 1000 } }),
    });
    await send(
      site,
      ...eventsOf("one", 100, { minutes: 60 }, { defer: true }),
      ...eventsOf("three", 100, {}, { defer: true }),
    );
    await site.run();
    await site.rests(200);
    await site.night();
    const batched = tenantsCalled(site);
    expect(batched.length).toBeGreaterThan(60);
    expect(shareOf("three", batched)).toBeCloseTo(0.75, 1);
    await site.expectBalanced();
  });

  test("a new weight applies to the cases that already wait", async () => {
    const site = await busySite({ tenants: {} });
    await changeTenant(site.system, "three", { weight: 3 });
    await site.run(["expensive"]);
    await until(() => expect(tenantsCalled(site).length).toBeGreaterThan(400));
    expect(shareOf("three", tenantsCalled(site).slice(0, 400))).toBeCloseTo(0.75, 1);
  });

  test("a paused tenant makes no call by day or night, loses no time, and danger still runs", async () => {
    const site = await openSite({ config: { flows: [ask], tenants: {} } });
    await site.run();
    await site.push(askEvent("a-night", {}, { tenant: "a", defer: true }));
    await site.rests(1);
    await site.json("tenant", "pause", "a");
    await site.push(
      askEvent("a-day", {}, { tenant: "a" }),
      askEvent("danger-0", { urgency: 4 }, { tenant: "a" }),
      askEvent("b-0", {}, { tenant: "b" }),
    );
    await site.reaches("b-0", "done");
    await site.reaches("danger-0", "done");
    await site.night();
    expect((await site.cases({ state: "active" })).map(({ waitingFor }) => waitingFor)).toEqual([
      "tenant",
      "tenant",
    ]);
    await site.skip("5d");
    await site.expectBalanced();
    expect(site.calls("claude")).toHaveLength(2);

    await site.json("tenant", "resume", "a");
    expect(await site.reaches("a-day", "done")).toMatchObject({ route: "model" });
    await site.reaches("a-night", "deferred");
    await site.night();
    expect(await site.reaches("a-night", "done")).toMatchObject({ route: "model" });
  });
});
