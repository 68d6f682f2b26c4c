import type Anthropic from "@anthropic-ai/sdk";
import { expect, test, vi } from "vitest";
import { ask, start } from "./support.ts";

const batchOf = (ids: string[], params = ask()) => ({
  requests: ids.map((custom_id) => ({ custom_id, params })),
});

async function collect<T>(items: AsyncIterable<T>) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

async function resultsOf({ messages: { batches } }: Anthropic, id: string) {
  await vi.waitUntil(async () => (await batches.retrieve(id)).processing_status === "ended", 10_000);
  return collect(await batches.results(id));
}

test("results come shuffled, and are billed once at half price however often they are read", async () => {
  const { simulator, claude } = await start({ batchMs: 0 });
  const cache = { cacheWrite5mTokens: 2_000, cacheWrite1hTokens: 3_000, cacheReadTokens: 10_000 };
  simulator.script(() => ({ usage: { inputTokens: 1_000, outputTokens: 500, ...cache } }));
  const ids = [..."abcdefghij"];
  const { id } = await claude.messages.batches.create(
    batchOf(ids, ask("Hello", { model: "claude-sonnet-5" })),
  );

  const order = (await resultsOf(claude, id)).map((line) => line.custom_id);
  expect(order).not.toEqual(ids);
  expect(order.toSorted()).toEqual(ids);
  await resultsOf(claude, id);
  expect(simulator.bill()).toMatchObject({
    totalUsd: "0.13",
    calls: order.map((holdId) => ({ holdId, batch: true, costUsd: "0.013" })),
  });
});

test("bad params, errors and expiry surface as free results", async () => {
  const { simulator, claude } = await start({ batchMs: 0 });
  simulator.script(({ holdId }) =>
    holdId === "errored" || holdId === "expired" ? { fault: holdId } : undefined,
  );
  const requests = [
    ...batchOf(["errored", "expired"]).requests,
    ...batchOf(["bad"], ask("Hi", { top_k: 1 })).requests,
  ];
  const { id } = await claude.messages.batches.create({ requests });
  const results = await resultsOf(claude, id);
  expect(Object.fromEntries(results.map((line) => [line.custom_id, line.result]))).toMatchObject({
    errored: { type: "errored", error: { error: { type: "api_error" } } },
    bad: { type: "errored", error: { error: { type: "invalid_request_error" } } },
    expired: { type: "expired" },
  });
  expect(simulator.bill().calls).toEqual([]);
});

test.each([[["a:b"]], [["x".repeat(65)]], [["same", "same"]], [[]]])(
  "the ids %j are rejected",
  async (ids) => {
    const { claude } = await start();
    await expect(claude.messages.batches.create(batchOf(ids))).rejects.toMatchObject({ status: 400 });
  },
);

test("a batch shows no progress until it ends, and a cancelled one bills what had begun", async () => {
  const { simulator, claude } = await start({ batchMs: 0 });
  const held = [];
  simulator.script(({ kind }) =>
    kind === "batch_item" ? new Promise((resolve) => held.push(resolve)) : undefined,
  );
  const { id } = await claude.messages.batches.create(batchOf(["a", "b", "c"]));
  await vi.waitUntil(() => held.length === 1);
  expect(await claude.messages.batches.cancel(id)).toMatchObject({
    processing_status: "canceling",
    request_counts: { processing: 3 },
    results_url: null,
  });
  await expect(claude.messages.batches.delete(id)).rejects.toMatchObject({ status: 400 });
  held[0]();
  expect((await resultsOf(claude, id)).map((line) => line.result.type)).toEqual([
    "succeeded",
    "canceled",
    "canceled",
  ]);
  expect(simulator.bill().calls).toHaveLength(1);
});

test("a creation that is cut still makes the batch, and a download that is cut stops halfway", async () => {
  const { simulator, claude } = await start({ batchMs: 0 });
  simulator.script(({ kind }) => (kind === "batch_create" ? { fault: "cut" } : undefined));
  await expect(claude.messages.batches.create(batchOf([..."abcdef"]))).rejects.toThrow();
  const [{ id }] = (await claude.messages.batches.list()).data;
  expect(await resultsOf(claude, id)).toHaveLength(6);

  simulator.script(({ kind }) => (kind === "batch_results" ? { fault: "cut" } : undefined));
  await expect(resultsOf(claude, id)).rejects.toThrow();
});

test("the list pages through batches, newest first", async () => {
  const { claude } = await start();
  const ids = [];
  for (let i = 0; i < 5; i++) ids.unshift((await claude.messages.batches.create(batchOf(["a"]))).id);
  expect((await collect(claude.messages.batches.list({ limit: 2 }))).map((batch) => batch.id)).toEqual(ids);
  expect((await claude.messages.batches.list({ limit: 1, before_id: ids[2] })).data[0].id).toBe(ids[1]);
  await expect(claude.messages.batches.retrieve("msgbatch_unknown")).rejects.toMatchObject({ status: 404 });
});
