import { hash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { erasePersonalData, findPersonalData } from "@worthit/cases";
import { describe, expect, test } from "vitest";
import { attached, pdf, png } from "../support/files.ts";
import { flowOf, ownEvent, question } from "../support/flows.ts";
import { openSite, sumOf, until } from "../support/site.ts";

const RULES = "Read the expense, and apply the office's rules. ".repeat(200);

const reader = flowOf(
  async ({ id, data, files }, { step }) => {
    const answer = await step.ask(
      "read",
      question(`Case ${id}`, { files, maxTokens: 800, effort: "low", worth: { minutes: 600 }, ...data }),
    );
    await step.note("result", {
      result: answer.ok ? { ok: true } : { reason: answer.reason, message: answer.message },
    });
  },
  { files: true, queue: "expensive" },
);
const withFiles = (id, contents, data = {}, rest = {}) =>
  ownEvent(id, data, { files: contents.map((content) => attached(content)), ...rest });
const resultOf = async (site, id) => (await site.reaches(id, "done")).result;
const blockOf = (type, content) => ({
  type,
  source: { type: "base64", media_type: attached(content).mediaType, data: content.toString("base64") },
});

async function readerSite(config = {}, options = {}) {
  const site = await openSite({ config: { flows: [reader], ...config }, ...options });
  return Object.assign(site, await site.run());
}

test("four workers on $1, with hundreds of PDFs, photos and cached prompts, never pass it", async () => {
  const budgets = { expensive: { day: "1 USD" }, nightly: { day: "0 USD" } };
  const site = await openSite({
    config: { flows: [reader], budgets },
    simulator: { latencyMs: 20, record: false },
  });
  await Promise.all([site.run(["ingest"]), ...Array.from({ length: 4 }, () => site.run(["expensive"]))]);
  const dense = (index) => pdf(3, `${index} ${"kWh ".repeat(2000)}`);
  const kinds = [
    (id, index) => withFiles(id, [dense(index)]),
    (id) => withFiles(id, [png(3000, 2000, id)], { system: RULES, cache: "1h" }),
    (id) => ownEvent(id, { system: `Be brief. ${RULES}`, cache: true }),
    (id, index) =>
      ownEvent(id, {
        prompt: [
          {
            role: "user",
            content: [
              { ...blockOf("document", dense(index)), cache_control: { type: "ephemeral", ttl: "1h" } },
            ],
          },
        ],
      }),
  ];
  const events = Array.from({ length: 400 }, (_, index) => kinds[index % 4](`c-${index}`, index));
  await site.push(
    ...events.map((event, index) =>
      index % 5 ? event : { ...event, data: { ...event.data, model: "claude-sonnet-5" } },
    ),
  );
  const states = await site.rests(400);

  const { totalUsd, calls } = site.simulator.bill();
  expect(calls.length).toBeGreaterThan(120);
  expect(states.deferred).toBeGreaterThan(20);
  expect(Number(totalUsd)).toBeGreaterThan(0.9);
  expect(Number(totalUsd)).toBeLessThanOrEqual(1);
  for (const kind of ["cacheReadTokens", "cacheWrite5mTokens", "cacheWrite1hTokens"])
    expect(
      calls.some((call) => call[kind] > 0),
      kind,
    ).toBe(true);
  expect((await site.alerts()).map(({ code }) => code)).not.toContain("over_hold");
  await site.expectBalanced();
});

describe("a file", () => {
  test("of 2 MB is held by its pixels, and is in no journal, outcome or job", async () => {
    const site = await readerSite();
    const photo = png(4000, 3000, "x".repeat(2e6));
    await site.push(withFiles("c", [photo], { model: "claude-sonnet-5" }));
    expect(await resultOf(site, "c")).toEqual({ ok: true });

    const [{ amountUsd }] = await site.sql`select amount_usd from worthit.holds`;
    expect(Number(amountUsd)).toBeLessThan(0.05);
    expect(site.calls("claude")[0].inputTokens).toBeGreaterThan(4784);
    expect(
      JSON.stringify([await site.sql`select * from worthit.steps, worthit.cases`, await site.outcomes()])
        .length,
    ).toBeLessThan(20_000);
    await site.expectBalanced();
  });

  test("goes in the night's batch, at half price", async () => {
    const site = await readerSite();
    await site.push(withFiles("c", [pdf(2, "Total 12.50"), png(600, 800)], {}, { defer: true }));
    await site.reaches("c", "deferred");
    await site.night();
    expect(await resultOf(site, "c")).toEqual({ ok: true });
    expect(site.calls("claude")).toMatchObject([
      { batch: true, inputTokens: expect.toSatisfy((tokens) => tokens > 3600) },
    ]);
    await site.expectBalanced();
  });

  test("in a tool's result is counted before it is held", async () => {
    const site = await readerSite();
    const prompt = [
      { role: "user", content: "Fetch the bill." },
      { role: "assistant", content: [{ type: "tool_use", id: "t1", name: "fetch", input: {} }] },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "t1", content: [blockOf("document", pdf(40, "kWh"))] }],
      },
    ];
    await site.push(ownEvent("c", { prompt }));
    expect(await resultOf(site, "c")).toEqual({ ok: true });
    const [{ amountUsd }] = await site.sql`select amount_usd from worthit.holds`;
    expect(amountUsd / sumOf(await site.ledger())).toSatisfy((ratio) => ratio >= 1 && ratio < 1.3);
  });

  test("past a provider's limits fails its step with the cause, before any money is held", async () => {
    const site = await readerSite();
    const sheet = { name: "a.xlsx", mediaType: "application/vnd.ms-excel", base64: "AAAA" };
    const causes = [
      [attached(png(9000, 10)), "9000 by 10 pixels"],
      [attached(png(10, 10, "x".repeat(8e6))), "takes at most 10 MB"],
      [attached(pdf(601, "a")), "too many pages"],
      [{ ...attached(png(10, 10)), mediaType: "image/jpeg" }, "is image/png"],
      [sheet, "no file of the type application/vnd.ms-excel"],
    ];
    await site.push(...causes.map(([file], index) => ownEvent(`c-${index}`, {}, { files: [file] })));
    for (const [index, [, cause]] of causes.entries())
      expect(await resultOf(site, `c-${index}`)).toEqual({
        reason: "rejected",
        message: expect.stringContaining(cause),
      });
    expect(await site.sql`select from worthit.holds`).toHaveLength(0);
  });

  test("comes by upload, by form or by --attach, is stored once, is read by a task, and goes with its last case", async () => {
    const digest = flowOf(
      async ({ files }, { step }) => {
        const sum = await step.run("read", async ({ readFile }) => hash("md5", await readFile(files[0])));
        await step.note("result", { result: { sum, name: files[0].name } });
      },
      { files: true },
    );
    const site = await readerSite({ flows: [digest] });
    const post = async (path, body, headers) => {
      const response = await fetch(site.url + path, {
        method: "POST",
        body,
        headers: { authorization: "Bearer ingest-token", ...headers },
      });
      return { status: response.status, ...(await response.json()) };
    };
    const bill = pdf(1, "Factura");
    const form = new FormData();
    form.set("file", new File([bill], "factură.pdf", { type: "application/pdf" }));
    const { id } = await post("/v1/files?name=a.pdf", bill, { "content-type": "application/pdf" });
    expect(await post("/v1/files", form)).toMatchObject({
      status: 201,
      id,
      name: "factură.pdf",
      bytes: bill.length,
    });
    expect(
      await post("/v1/files", Buffer.alloc(33 * 2 ** 20), { "content-type": "image/png" }),
    ).toMatchObject({ status: 413 });

    const events = [
      ownEvent("by-id", {}, { subject: "a", files: [{ id }] }),
      withFiles("inline", [bill], {}, { subject: "b" }),
      ownEvent("unknown", {}, { files: [{ id: "0".repeat(64) }] }),
      ownEvent("damaged", {}, { files: [{ ...attached(bill), base64: "data:application/pdf;base64,AAAA" }] }),
    ];
    expect((await post("/v1/events", JSON.stringify(events))).results).toMatchObject([
      { status: "accepted" },
      { status: "accepted" },
      { status: "rejected", field: "files[0].id" },
      { status: "rejected", field: "files[0].base64" },
    ]);
    expect(await resultOf(site, "by-id")).toEqual({ sum: hash("md5", bill), name: "factură.pdf" });
    await site.reaches("inline", "done");

    const storedAfterErasing = async (subject) => {
      await erasePersonalData(site.system, await findPersonalData(site.system, subject));
      return (await site.sql`select from worthit.files`).length;
    };
    expect([await storedAfterErasing("a"), await storedAfterErasing("b")]).toEqual([1, 0]);

    await writeFile(join(site.folder, "scan"), bill);
    await writeFile(
      join(site.folder, "own.config.js"),
      `import { defineFlow, z } from "worthit";
      export default { redisPrefix: "${site.system.config.redisPrefix}", flows: [defineFlow({ type: "own", data: z.unknown(), files: true, async run() {} })] };`,
    );
    const sent = await site.cli(["send", "-", "--attach", "scan", "--config", "own.config.js"], {
      input: JSON.stringify(ownEvent("attached")),
    });
    expect(sent.code, sent.stderr).toBe(0);
    expect((await site.reaches("attached", "done")).files).toMatchObject([
      { id, name: "scan", mediaType: "application/pdf" },
    ]);
  });
});

test("a cached system prompt is written once and then read, and the report says what that saved", async () => {
  const site = await readerSite();
  for (const id of ["a", "b", "c"]) {
    await site.push(ownEvent(id, { model: "claude-sonnet-5", system: RULES, cache: true }));
    await site.reaches(id, "done");
  }
  const [first, ...rest] = site.calls("claude");
  const tokens = first.cacheWrite5mTokens;
  expect(tokens).toBeGreaterThan(2000);
  expect(rest).toMatchObject(Array(2).fill({ cacheWrite5mTokens: 0, cacheReadTokens: tokens }));
  // Two reads save $1.80 a million tokens each, and the write cost $0.50 more than plain input.
  const [report] = await site.json("report");
  expect(Number(report.cacheSavedUsd)).toBeCloseTo((tokens * 3.1) / 1e6, 10);
  await site.expectBalanced();
});

test("an answer that may be long is streamed, and booked exactly", async () => {
  const site = await readerSite();
  await site.push(ownEvent("c", { maxTokens: 60_000 }));
  expect(await resultOf(site, "c")).toEqual({ ok: true });
  expect(site.simulator.requests.at(-1).body.stream).toBe(true);
  await site.expectBalanced();
});

test.each([
  ["eu.anthropic.claude-sonnet-5", { kind: "bedrock", region: "eu-central-1" }],
  ["global.anthropic.claude-sonnet-5", { kind: "bedrock", region: "eu-central-1" }],
  ["claude-sonnet-5@20260630", { kind: "vertex", region: "europe-west1", projectId: "office" }],
])(
  "%s reads a PDF on its cloud, through an outage and at night, at the cloud's price",
  async (model, cloud) => {
    const faults = ["rate_limited", "overloaded"].slice(0, cloud.kind === "bedrock" ? 2 : 1);
    const site = await readerSite(
      {
        providers: { cloud },
        prices: { [model]: { provider: "cloud", input: 2, output: 10 } },
        models: { answer: model },
      },
      { script: () => ({ fault: faults.pop(), retryAfterSeconds: 0 }) },
    );
    await site.push(withFiles("day", [pdf(2, "kWh")]), ownEvent("night", {}, { defer: true }));
    expect(await resultOf(site, "day")).toEqual({ ok: true });
    await site.reaches("night", "deferred");
    await site.night();
    await until(async () => expect(await site.cases({ state: "done" })).toHaveLength(2));

    expect(site.simulator.requests.filter(({ path }) => !path.startsWith(`/${cloud.kind}/`))).toEqual([]);
    expect(site.simulator.requests.filter(({ path }) => path.includes("count-tokens"))).toHaveLength(1);
    await site.expectBalanced();
  },
);
