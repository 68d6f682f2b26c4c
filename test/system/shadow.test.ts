import { defineFlow, heldRepliesOf, runFlow } from "@worthit/flow";
import { resolveConfig } from "@worthit/sdk/config";
import { expect, test } from "vitest";
import { z } from "zod";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, sumOf } from "../support/site.ts";

const repliesOf = async (site, id) =>
  (await site.outcomes(id)).filter(({ type }) => type === "case.replied").map(({ data }) => data);

test("an answer waits as a draft, and only one approved unchanged saves minutes", async () => {
  const site = await openSite({ config: { mode: "shadow" }, script: routeTo("template") });
  const shadowed = await site.run();
  await site.push(...["approved", "edited", "rejected", "replaced"].map((id) => messageEvent(id)));
  expect(await site.rests(4)).toEqual({ waiting: 4 });
  expect(await repliesOf(site)).toEqual([]);
  const [{ draft }] = await site.inbox();
  expect(draft).toContain("111,91 lei");

  // The cases keep the mode that they started with.
  await shadowed.stop();
  await site.run(["fast"], { changes: { mode: "live" } });
  const cases = [
    ["approved", {}, "approved", [draft], "5"],
    ["edited", { text: "Own words." }, "edited", ["Own words."], "-1"],
    ["rejected", { approved: false, minutes: 2 }, "rejected", [], "-2"],
    ["replaced", { approved: false, text: "No." }, "rejected", ["No."], "-1"],
  ];
  for (const [id, verdict, fate, texts, saved] of cases) {
    await site.decide(id, verdict);
    const { steps } = await site.reaches(id, "done");
    expect(await repliesOf(site, id)).toMatchObject(texts.map((text) => ({ text, automatic: false })));
    expect(sumOf(await site.ledger({ eventId: id }), "savedMinutes")).toBe(saved);
    expect(heldRepliesOf(steps)).toEqual([{ step: "reply", text: draft, fate, by: "operator" }]);
  }
  await site.expectBalanced();
});

test("a case for a person asks its real question, once, and only safety advice goes out by itself", async () => {
  const site = await openSite({ config: { mode: { message: "shadow" } }, script: routeTo("person") });
  await site.run();
  await site.push(messageEvent("person"), messageEvent("fire", "Iese fum din invertor și miroase a ars!"));
  await site.rests(2);
  expect(await site.inbox()).toMatchObject([
    { id: "fire", step: "decision" },
    { id: "person", step: "decision", brief: expect.stringContaining("Not sent, in shadow mode: Am primit") },
  ]);
  expect(await site.alerts()).toMatchObject([{ code: "danger" }]);

  await site.decide("fire");
  await site.decide("person", { text: "Own words." });
  await site.reaches("fire", "done");
  const { steps } = await site.reaches("person", "done");
  expect(await repliesOf(site, "fire")).toMatchObject([{ text: expect.stringContaining("112") }]);
  expect(await repliesOf(site, "person")).toMatchObject([{ text: "Own words.", automatic: false }]);
  expect(heldRepliesOf(steps)).toMatchObject([{ step: "acknowledgement", fate: "withheld" }]);
  await site.expectBalanced();
});

const refund = defineFlow({
  type: "refund",
  data: z.object({}),
  async run(_, { step }) {
    await step.human("release", { title: "Refund", minutes: 1, proposal: { amount: "5", currency: "RON" } });
    await step.reply("confirm", { text: "Refunded." });
  },
});

test("what follows an approved proposal is a draft too", async () => {
  const given = { event: { data: {} }, decisions: { release: { approved: true } } };
  expect(await runFlow(refund, { ...given, mode: "shadow" })).toMatchObject({
    state: "waiting",
    replies: [],
    asked: [{ title: "Refund" }, { draft: "Refunded." }],
  });
  expect(await runFlow(refund, given)).toMatchObject({ state: "done", replies: [{ text: "Refunded." }] });
});

test("a mode for one flow leaves the others live, and a misspelt one is refused", async () => {
  const site = await openSite({ config: { mode: { invoice: "shadow" } }, script: routeTo("template") });
  await site.run(["ingest", "fast"]);
  await site.push(messageEvent("m-1"));
  expect(await site.reaches("m-1", "done")).toMatchObject({ route: "template" });
  expect(() => resolveConfig({ mode: { messages: "shadow" } })).toThrow(
    "mode.messages: there is no such flow",
  );
  expect(() => resolveConfig({ mode: "Shadow" })).toThrow('mode: expected "live" or "shadow"');
});
