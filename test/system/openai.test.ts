import { resolveConfig } from "@worthit/sdk/config";
import { expect, test } from "vitest";
import { z } from "zod";
import { bookingEvent } from "../support/bookings.ts";
import { attached, png } from "../support/files.ts";
import { flowOf, ownEvent, question } from "../support/flows.ts";
import { messageEvent } from "../support/messages.ts";
import { openSite } from "../support/site.ts";

const ROLES = ["triage", "triageFallback", "answer", "analysis", "agent", "fallback"];
const PRICE = { input: 0.1, output: 0.4 };
const onLocal = (price, baseUrl = "http://127.0.0.1:1/v1") => ({
  providers: { local: { kind: "openai", baseUrl } },
  prices: { small: { provider: "local", ...price } },
  models: Object.fromEntries(ROLES.map((role) => [role, "small"])),
});

const Receipt = z.object({ shop: z.string(), tip: z.number().optional() });
const receipt = flowOf(
  async ({ files }, { step }) => {
    const answer = await step.ask("read", question("Read it", { files, schema: Receipt }));
    await step.note("result", { result: answer.ok ? answer.value : { reason: answer.reason } });
  },
  { files: true },
);

test("with no Anthropic or TypeSafe key, one server triages, calls tools, reads a photo and works the night", async () => {
  const config = { ...onLocal({ ...PRICE, cacheRead: 0.01 }), flows: ["message", "booking", receipt] };
  const script = ({ body }) =>
    JSON.stringify(body).includes("Read it") ? { json: { shop: "Mega", tip: null } } : undefined;
  const site = await openSite({ config, script, simulator: { prices: { small: PRICE } } });
  await site.run(undefined, { env: { WORTHIT_SIMULATOR_URL: site.simulator.url } });
  const files = [attached(png(900, 1200))];
  await site.push(
    messageEvent("m"),
    bookingEvent("b"),
    ownEvent("day", {}, { files }),
    ownEvent("night", {}, { files, defer: true }),
  );
  await site.rests(4);
  await site.night();

  for (const id of ["day", "night"])
    expect((await site.reaches(id, "done")).result).toEqual({ shop: "Mega" });
  expect((await site.cases()).filter(({ fault }) => fault)).toEqual([]);
  expect(site.simulator.requests.some(({ body }) => body.messages.some(({ role }) => role === "tool"))).toBe(
    true,
  );
  expect(new Set(site.simulator.bill().calls.map(({ provider, batch }) => `${provider} ${batch}`))).toEqual(
    new Set(["openai false"]),
  );
  await site.expectBalanced();
});

test("a free model runs with no budget at all, and its tokens are in the ledger", async () => {
  const none = { day: "0 USD" };
  const site = await openSite({
    config: { ...onLocal({ free: true }), flows: [receipt], budgets: { expensive: none, total: none } },
  });
  await site.run();
  await site.push(ownEvent("c"));
  await site.reaches("c", "done");
  expect(await site.ledger()).toMatchObject([
    { costUsd: "0", inputTokens: site.calls("openai")[0].inputTokens },
  ]);
  await site.expectBalanced();
});

test.each([
  [
    { ...onLocal({ free: true, tools: false }), flows: ["booking"] },
    "models.agent: the booking flow needs tools of small",
  ],
  [onLocal({ free: true, schema: false }), "models.triage: its role needs schema of small"],
  [onLocal({ input: 0, output: 0 }), 'say "free": true'],
  [onLocal({}), "prices.small.input: is needed"],
  [
    {
      ...onLocal({ free: true, contextTokens: 8000 }, "http://127.0.0.1:11434/v1"),
      flows: [flowOf(async () => {}, { needs: { answer: ["pdfs"] } })],
    },
    "ollama reads none",
  ],
])("what a model cannot do, or an unclear price, is said at the start: %#", (config, words) => {
  expect(() => resolveConfig(config)).toThrow(words);
});
