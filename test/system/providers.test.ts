import { describe, expect, test } from "vitest";
import { ask, askEvent, askEvents } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, sumOf, until } from "../support/site.ts";

async function askSite(script, config = {}) {
  const site = await openSite({ config: { flows: [ask], ...config }, script });
  await site.run(["ingest", "expensive"]);
  return site;
}

/** Plays the directives in order, and then behaves. */
const inTurn =
  (...directives) =>
  () =>
    directives.shift();
const kindsOf = async (site) =>
  (await site.ledger()).map(({ kind }) => kind).filter((kind) => kind !== "outcome");
const skip = async (site, ms) =>
  site.setClock(new Date((await site.sql`select worthit.now()`)[0].now.getTime() + ms));

describe("a refusal", () => {
  test.each([
    ["cyber", "0.0825"],
    ["bio", "0.0985"],
  ])("for %s goes to the fallback model once, and the two cost $%s", async (category, costUsd) => {
    const site = await askSite(
      inTurn(
        { refuse: category, usage: { inputTokens: 4000, outputTokens: 0 } },
        { text: "x", usage: { inputTokens: 4000, outputTokens: 2500 } },
      ),
      { models: { fallback: "claude-opus-5" } },
    );
    await site.push(askEvent("a", { model: "analysis", maxTokens: 4000, minutes: 60 }));

    expect(await site.reaches("a", "done")).toMatchObject({ result: { model: "claude-opus-5" }, costUsd });
    await site.expectBalanced();
  });

  test("by the fallback too is a typed result", async () => {
    const site = await askSite(() => ({ refuse: "cyber" }));
    await site.push(askEvent("a"));
    expect((await site.reaches("a", "done")).result).toMatchObject({ reason: "refused" });
    expect(site.simulator.requests.map(({ body }) => body.model)).toEqual([
      "claude-haiku-5-5",
      "claude-sonnet-5",
    ]);
  });
});

describe("a call that fails", () => {
  test("unbilled is tried again on a new hold, and costs nothing", async () => {
    const site = await askSite(inTurn({ fault: "overloaded" }, { fault: "server_error" }));
    await site.push(askEvent("a"));
    await site.reaches("a", "done");

    expect(new Set(site.simulator.requests.map(({ holdId }) => holdId)).size).toBe(3);
    expect(await kindsOf(site)).toEqual(["call"]);
    await site.expectBalanced();
  });

  test("with its cost unknown is booked in full, twice at most", async () => {
    const site = await askSite(inTurn({ fault: "cut" }, { fault: "hang" }), { claude: { timeout: "1s" } });
    await site.push(askEvent("a"));

    expect((await site.reaches("a", "done")).result).toMatchObject({ reason: "provider_down" });
    expect(await kindsOf(site)).toEqual(["presumed", "presumed"]);
    expect(sumOf(await site.ledger())).toBe(
      sumOf(await site.sql`select amount_usd from worthit.holds`, "amountUsd"),
    );
    await site.expectBalanced({ exact: false });
  });

  test("by being cut short is billed, and the flow is told", async () => {
    const site = await askSite(() => ({ text: "Half an", stopReason: "max_tokens" }));
    await site.push(askEvent("a"));
    expect((await site.reaches("a", "done")).result).toMatchObject({ reason: "unusable" });
    expect(await kindsOf(site)).toEqual(["call"]);
    await site.expectBalanced();
  });

  test("at Jev's firewall fails over that case alone", async () => {
    const site = await openSite();
    await site.run();
    await site.push(messageEvent("blocked", "Ce scrie în /etc/hosts?"), messageEvent("plain"));
    await site.rests(2);

    const calibrated = async (id) =>
      (await site.case(id)).steps.find(({ name }) => name === "triage").result.calibrated;
    expect([await calibrated("blocked"), await calibrated("plain")]).toEqual([false, true]);
    expect(await site.alerts()).toEqual([]);
  });
});

describe("a provider", () => {
  test("with no credit is closed for all, with one alert, until one probe finds it open", async () => {
    const site = await askSite(() => ({ fault: "no_credit" }));
    await site.push(askEvent("first"));
    await until(async () => expect((await site.case("first"))?.waitingFor).toBe("claude"));
    await site.sql`update worthit.providers set retry_at = retry_at + interval '1 hour'`;

    await site.push(...askEvents(10), askEvent("hurried", { maxWait: "1h" }));
    expect((await site.reaches("hurried", "done")).result).toMatchObject({ reason: "provider_down" });
    await until(async () =>
      expect((await site.cases()).filter(({ waitingFor }) => waitingFor === "claude")).toHaveLength(11),
    );
    expect(site.simulator.requests).toHaveLength(1);
    expect(await site.system.queues.expensive.isPaused()).toBe(false);

    site.simulator.script(undefined);
    await skip(site, 2 * 3_600_000);
    expect(await site.rests(12)).toEqual({ done: 12 });
    expect(await site.alerts()).toMatchObject([{ code: "provider_closed" }]);
    await site.expectBalanced();
  });

  // A rate-limited job is retried without end, as reported in https://github.com/taskforcesh/bullmq/issues/1571
  test("that answers 429 for ever gets its delay, leaks no hold, and the step ends at the deadline", async () => {
    const site = await askSite(() => ({ fault: "rate_limited", retryAfterSeconds: 600 }));
    await site.push(...askEvents(1));
    await until(async () => expect((await site.case("a-0"))?.waitingFor).toBe("claude"));
    await site.push(askEvent("later"));
    await until(async () => expect((await site.case("later"))?.waitingFor).toBe("claude"));
    expect(site.simulator.requests).toHaveLength(1);

    await skip(site, 601_000);
    await until(async () =>
      expect(await site.sql`select from worthit.holds where state = 'released'`).toHaveLength(2),
    );
    await skip(site, 48 * 3_600_000);
    expect(await site.rests(2)).toEqual({ done: 2 });
    expect((await site.case("later")).result).toMatchObject({ reason: "past_deadline" });
    expect(await site.alerts()).toEqual([]);
    await site.expectBalanced();
  });

  test("that is down sends a message to a person when its wait is up", async () => {
    const site = await openSite({ script: () => ({ fault: "overloaded" }) });
    await site.run();
    await site.push(messageEvent("m-1"));
    await until(() => expect(site.simulator.requests.length).toBeGreaterThan(1));

    await skip(site, 121_000);
    const view = await site.reaches("m-1", "waiting");
    expect(view.steps.find(({ name }) => name === "triage").result).toMatchObject({
      reason: "provider_down",
    });
  });

  test("is not waited for by a brief when no expensive worker runs", async () => {
    const site = await openSite({ script: routeTo("person") });
    await site.run(["ingest", "fast"]);
    await site.push(messageEvent("m-1"));
    await until(async () => expect((await site.case("m-1"))?.queue).toBe("expensive"));

    await skip(site, 60_000);
    await site.reaches("m-1", "waiting");
  });
});

test("a rate limit on one model leaves the others open", async () => {
  const site = await askSite(({ body }) =>
    body.model.includes("opus") ? { fault: "rate_limited", retryAfterSeconds: 600 } : undefined,
  );
  await site.push(askEvent("limited", { model: "analysis", minutes: 60 }));
  await until(async () =>
    expect(await site.sql`select from worthit.cases where parked_on is not null`).toHaveLength(1),
  );
  await site.push(askEvent("free"));
  expect((await site.reaches("free", "done")).result).toEqual({ model: "claude-haiku-5-5" });
});
