import { expect, test } from "vitest";
import { claudeCharge, claudeError, claudeOn, claudeReply, claudeRequest } from "./fixtures.ts";
import { reply, serve } from "./server.ts";

const batch = {
  id: "msgbatch_1",
  type: "message_batch",
  processing_status: "in_progress",
  request_counts: { processing: 2, succeeded: 0, errored: 1, canceled: 0, expired: 0 },
  created_at: "2026-12-25T02:00:00.123456Z",
  results_url: null,
};
const info = {
  id: "msgbatch_1",
  ended: false,
  createdAt: new Date("2026-12-25T02:00:00.123Z"),
  requestCount: 3,
};
const items = [{ holdId: "hold-1", request: claudeRequest }];

const line = (custom_id, result) => JSON.stringify({ custom_id, result });
const succeeded = (change) => ({ type: "succeeded", message: { ...claudeReply, ...change } });
const errored = (type) => ({ type: "errored", error: claudeError(type) });

async function resultsOf(download, elsewhere?: string) {
  const { claude } = await claudeOn((response, request) => {
    if (request.url === "/v1/messages/batches/msgbatch_1/results") return download(response, request);
    const results_url = `${elsewhere ?? `http://${request.headers.host}`}${request.url}/results`;
    reply(200, { ...batch, processing_status: "ended", results_url })(response, request);
  });
  const results = [];
  for await (const result of claude.batches.results("msgbatch_1")) results.push(result);
  return results;
}

test("a batch is created with each hold's id", async () => {
  const { claude, seen } = await claudeOn(reply(200, batch), { region: "us" });
  expect(await claude.batches.create(items, 10_000)).toEqual({ kind: "created", batch: info });
  const params = {
    model: "claude-haiku-5-5",
    max_tokens: 500,
    messages: claudeRequest.messages,
    inference_geo: "us",
  };
  expect(JSON.parse(seen[0].text)).toEqual({ requests: [{ custom_id: "hold-1", params }] });
});

test.each([
  ["a 402", reply(402, claudeError("billing_error")), { kind: "failed", failure: { kind: "no_credit" } }],
  [
    "a 529",
    reply(529, claudeError("overloaded_error")),
    { kind: "failed", failure: { kind: "unavailable" } },
  ],
  ["a 504", reply(504, claudeError("timeout_error")), { kind: "unclear" }],
  ["a proxy's 502", reply(502, "<html>"), { kind: "unclear" }],
  ["a 200 with HTML", reply(200, "<html>"), { kind: "unclear" }],
  ["a cut", (response) => response.destroy(), { kind: "unclear" }],
])("a creation that meets %s is posted once", async (_, script, creation) => {
  const { claude, seen } = await claudeOn(script);
  expect(await claude.batches.create(items, 10_000)).toMatchObject(creation);
  expect(seen).toHaveLength(1);
});

test("a creation that is never sent has certainly failed", async () => {
  const { claude, stop } = await claudeOn(reply(200, batch));
  const badId = await claude.batches.create([{ holdId: "a:b", request: claudeRequest }], 10_000);
  expect(badId).toMatchObject({ kind: "failed", failure: { kind: "rejected" } });
  await stop();
  expect(await claude.batches.create(items, 10_000)).toMatchObject({ kind: "failed" });
});

test("only the provider's own 404 means that there is no such batch", async () => {
  const get = async (script) => (await claudeOn(script)).claude.batches.get("msgbatch_1");
  expect(await get(reply(200, { ...batch, processing_status: "canceling" }))).toEqual(info);
  expect(await get(reply(200, { ...batch, processing_status: "ended" }))).toEqual({ ...info, ended: true });
  expect(await get(reply(404, claudeError("not_found_error")))).toBeNull();
  await expect(get(reply(404, "<html>"))).rejects.toThrow("ANTHROPIC_BASE_URL");
});

function hourlyBatches(response, request) {
  const first = Number(new URLSearchParams(request.url.split("?")[1]).get("after_id") ?? 0) + 1;
  const data = [first, first + 1].map((age) => ({ ...batch, id: `${age}`, created_at: hoursAgo(age) }));
  reply(200, { data, has_more: true })(response, request);
}

const hoursAgo = (hours) => new Date(Date.UTC(2026, 11, 25, -hours));

test("listing pages as far as the first batch that is too old", async () => {
  const { claude, seen } = await claudeOn(hourlyBatches);
  expect((await claude.batches.createdSince(hoursAgo(5))).map(({ id }) => id)).toEqual([
    "1",
    "2",
    "3",
    "4",
    "5",
  ]);
  expect(seen).toHaveLength(3);
});

test("listing throws at its bound rather than give part of the list", async () => {
  const { claude, seen } = await claudeOn(hourlyBatches);
  await expect(claude.batches.createdSince(new Date(0))).rejects.toThrow("more than 50 pages");
  expect(seen).toHaveLength(50);
});

const atBatchPrice = { kind: "exact", usage: { ...claudeCharge.usage, batch: true } };
const freeRefusal = succeeded({ stop_reason: "refusal", usage: { input_tokens: 9, output_tokens: 0 } });

test.each([
  ["an answer", succeeded(), undefined, atBatchPrice],
  ["a truncation", succeeded({ stop_reason: "max_tokens" }), "unusable", atBatchPrice],
  ["a free refusal", freeRefusal, "refused", { kind: "free", usage: { batch: true } }],
  ["bad params", errored("invalid_request_error"), "rejected", { kind: "none" }],
  ["no credit", errored("billing_error"), "no_credit", { kind: "none" }],
  ["a rate limit", errored("rate_limit_error"), "rate_limited", { kind: "none" }],
  ["an overload", errored("overloaded_error"), "unavailable", { kind: "none" }],
  ["a time-out", errored("timeout_error"), "unavailable", { kind: "none" }],
  ["a cancellation", { type: "canceled" }, "unavailable", { kind: "none" }],
  ["an expiry", { type: "expired" }, "unavailable", { kind: "none" }],
  ["no message", { type: "succeeded" }, "unavailable", { kind: "unknown" }],
  ["an unknown result", { type: "other" }, "unavailable", { kind: "unknown" }],
])("an item with %s", async (_, result, failureKind, charge) => {
  const results = await resultsOf(reply(200, line("hold-1", result)));
  expect(results).toMatchObject([{ holdId: "hold-1", attempt: { charge } }]);
  expect(results[0].attempt.result.failure?.kind).toBe(failureKind);
});

test("malformed and oversized lines hide no others", async () => {
  const text = "ș".repeat(200_000);
  const long = line("a", succeeded({ content: [{ type: "text", text }] }));
  const oversized = line("big", { type: "expired", padding: "x".repeat(17 * 1024 * 1024) });
  const lines = [long, '{"custom_id":', "", "null", oversized, `${line("b", succeeded())}\r`, '{"cus'];

  const results = await resultsOf(reply(200, lines.join("\n")));
  expect(results.map(({ holdId }) => holdId)).toEqual(["a", "b"]);
  expect(results[0].attempt.result.answer.text).toBe(text);
});

test.each([
  ["is cut", (response) => response.write(`${line("a", succeeded())}\n`, () => response.destroy())],
  ["is refused", reply(500, claudeError("api_error"))],
])("a download that %s throws", async (_, script) => {
  await expect(resultsOf(script)).rejects.toThrow("safe to read them again");
});

test("a batch that has not ended has no results", async () => {
  const { claude } = await claudeOn(reply(200, batch));
  await expect(claude.batches.results("msgbatch_1").next()).rejects.toThrow("has not ended");
});

test("results come from the configured address, wherever the link points", async () => {
  const other = await serve(reply(200, ""));
  expect(await resultsOf(reply(200, line("a", succeeded())), other.url)).toHaveLength(1);
  expect(other.seen).toHaveLength(0);
});
