import { describe, expect, test } from "vitest";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite } from "../support/site.ts";

// The answer step expects 2,000 tokens in and 400 out: $0.0004, or 0.00184 lei. It saves six minutes.
async function messageAt(operatorPerHour) {
  const usage = { inputTokens: 2000, outputTokens: 400 };
  const site = await openSite({ config: { operatorPerHour }, script: routeTo("model", () => ({ usage })) });
  await site.run();
  await site.push(messageEvent("m-1"));
  return site;
}

const answerOf = (view) => view.steps.find(({ name }) => name === "answer");

describe("the worth-it rule", () => {
  test("runs a step now when its value is exactly three times its cost", async () => {
    const site = await messageAt(0.0552);
    const answer = answerOf(await site.reaches("m-1", "done"));
    expect(answer.detail.weighing).toMatchObject({
      worthIt: true,
      value: "0.00552",
      cost: "0.00184",
      ratio: "3",
    });
    expect(answer.calls).toMatchObject([{ queue: "expensive", batch: false, costUsd: "0.0004" }]);
  });

  test.each([0.0551, 0.03])(
    "defers it at %s lei an hour, and the night runs it at half price",
    async (rate) => {
      const site = await messageAt(rate);
      expect(await site.reaches("m-1", "deferred")).toMatchObject({ waitingFor: "worth", route: null });
      expect(await site.outcomes("m-1")).toMatchObject([
        { type: "case.deferred", data: { reason: "worth" } },
      ]);
      expect(await site.system.queues.nightly.getDelayed()).toMatchObject([{ name: "message (worth)" }]);
      expect(site.calls("claude")).toEqual([]);

      await site.night();
      const view = await site.reaches("m-1", "done");
      expect(view.route).toBe("model");
      expect(answerOf(view).calls).toMatchObject([{ queue: "nightly", batch: true, costUsd: "0.0002" }]);
      expect(await site.system.queues.nightly.getDelayed()).toEqual([]);
      await site.expectBalanced();
    },
  );

  test("gives it to a person at 0.005 lei an hour, where even the night is not worth it", async () => {
    const site = await messageAt(0.005);
    await site.reaches("m-1", "deferred");
    await site.night();

    const view = await site.reaches("m-1", "waiting");
    expect(answerOf(view)).toMatchObject({
      result: { ok: false, reason: "not_worth_it" },
      detail: { nightWeighing: { value: "0.0005", cost: "0.00092", ratio: "1" } },
    });
    expect(site.calls("claude")).toEqual([]);
  });
});
