import { describe, expect, test } from "vitest";
import { ask, askEvent, askEvents, caseOf, latch } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, sumOf, until } from "../support/site.ts";

// Input is all but free, so a call of 1,000 tokens is held at a shade over $0.10 and billed at exactly that.
const DIME = {
  flows: [ask],
  prices: { "claude-haiku-5-5": { input: 0.0001, output: 100 } },
  claude: { region: "global" },
};
/** Far from the hours at which a budget reopens and the night begins. */
const NOON = "2027-01-10T10:00:00Z";
const fullLength = () => ({ text: "x", usage: { inputTokens: 0, outputTokens: 1000 } });

describe("a budget", () => {
  // Parallel calls overspend one budget, as reported in https://github.com/BerriAI/litellm/issues/34732
  test("of $1 lets exactly ten of fifty $0.10 calls through, with no window row to begin with", async () => {
    const site = await openSite({
      config: { ...DIME, budgets: { expensive: { day: "1.0001 USD" } } },
      script: fullLength,
    });
    await site.setClock(NOON);
    await Promise.all([site.run(["ingest"]), ...[1, 2, 3, 4].map(() => site.run(["expensive"]))]);
    await site.push(...askEvents(50, { minutes: 60 }));

    expect(await site.rests(50)).toEqual({ done: 10, deferred: 40 });
    expect(site.calls("claude")).toHaveLength(10);
    expect(sumOf(await site.ledger())).toBe("1");
  });

  // A budget reopens in the wrong time zone, as reported in https://github.com/BerriAI/litellm/issues/34896
  test("reopens at local midnight, and a call that crosses it is booked in the window of its hold", async () => {
    const answer = latch();
    const site = await openSite({
      config: { ...DIME, timeZone: "Asia/Tokyo", budgets: { expensive: { day: "0.15 USD" } } },
      script: (call) => (caseOf(call) === "crossing" ? answer.opened.then(fullLength) : fullLength()),
    });
    await site.setClock("2027-01-10T14:59:30Z");
    await site.run(["ingest", "expensive"]);
    await site.push(askEvent("crossing", { minutes: 60 }));
    await until(() => expect(site.simulator.requests).toHaveLength(1));

    await site.setClock("2027-01-10T15:00:00Z");
    await site.push(askEvent("after", { minutes: 60 }));
    await site.reaches("after", "done");
    answer.open();
    await site.reaches("crossing", "done");
    await site.push(askEvent("third", { minutes: 60 }));
    await site.reaches("third", "deferred");

    const calls = (await site.ledger()).filter(({ kind }) => kind === "call");
    expect(Object.fromEntries(calls.map(({ caseId, day }) => [caseId, day]))).toEqual({
      crossing: "2027-01-10",
      after: "2027-01-11",
    });
  });

  test("makes cases wait for held money by urgency and then age, off their workers, with no overtaking", async () => {
    const first = latch();
    const site = await openSite({
      config: { ...DIME, budgets: { expensive: { day: "0.15 USD" } } },
      async script(call) {
        if (caseOf(call) === "first") await first.opened;
        return { text: "x", usage: { inputTokens: 0, outputTokens: 1 } };
      },
    });
    await site.run(["ingest", "expensive"], { concurrency: 2 });
    await site.push(askEvent("first", { minutes: 60 }));
    await until(() => expect(site.simulator.requests).toHaveLength(1));

    // "small" alone would fit beside the first call's hold.
    for (const [id, data] of Object.entries({
      older: {},
      newer: {},
      small: { maxTokens: 10 },
      urgent: { urgency: 3 },
    })) {
      await site.push(askEvent(id, { minutes: 60, ...data }));
      await until(async () => expect((await site.case(id))?.waitingFor).toBe("budget"));
    }
    first.open();
    expect(await site.rests(5)).toEqual({ done: 5 });
    const order = site.simulator.requests.map(caseOf);
    expect(order.slice(0, 3)).toEqual(["first", "urgent", "older"]);
  });

  test("for one subject defers only that subject's work, and never its triage", async () => {
    const site = await openSite({
      config: { budgets: { subject: { day: "0.0017 USD" } } },
      script: routeTo("model"),
    });
    await site.run();
    for (const [id, subject] of [
      ["a-1", "a"],
      ["a-2", "a"],
      ["b-1", "b"],
    ]) {
      await site.push(messageEvent(id, `Întrebarea ${id}`, { subject }));
      await until(async () => expect((await site.case(id))?.state).toMatch(/done|deferred/));
    }
    expect((await site.cases()).map(({ state }) => state)).toEqual(["done", "deferred", "done"]);
    expect(site.calls("jev")).toHaveLength(3);
  });

  test("records the whole of a bill that is above its hold, and flags it", async () => {
    const site = await openSite({
      config: { flows: [ask] },
      script: () => ({ text: "x", usage: { inputTokens: 90_000, outputTokens: 1000 } }),
    });
    await site.run();
    await site.push(askEvent("a"));
    await site.reaches("a", "done");

    expect((await site.ledger())[0]).toMatchObject({ costUsd: "0.0095", overHold: true });
    expect(await site.alerts()).toMatchObject([{ code: "over_hold" }]);
    expect(await site.cli(["audit"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("FAULT  No call was billed above its hold."),
    });
  });
});
