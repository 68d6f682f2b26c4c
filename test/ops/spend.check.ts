import { beginNight, budgetViews } from "@worthit/cases";
import { definePipeline, defineSpecialist, defineTool } from "@worthit/flow";
import { createClaude } from "@worthit/providers";
import { defineFlow, z } from "@worthit/sdk";
import { startRedis } from "@worthit/services";
import { describe, expect, onTestFinished, test } from "vitest";
import { collectBatch } from "../../apps/worker/src/night/collect.ts";
import { ask, askEvent, askEvents } from "../support/flows.ts";
import { startProxy } from "../support/proxy.ts";
import { createDatabase, openSite, sumOf, until } from "../support/site.ts";

/** Each call costs $0.10, and the day has room for `calls` of them. */
const dimes = (calls, config) => ({
  config: {
    flows: [ask],
    prices: { "claude-haiku-5-5": { input: 0.0001, output: 100 } },
    claude: { region: "global" },
    budgets: { expensive: { day: `0.${calls}5 USD` } },
    ...config,
  },
  script: () => ({ text: "x", usage: { inputTokens: 0, outputTokens: 1000 } }),
});

async function expectEnding(site, id, state) {
  await site.push(askEvent(id, { minutes: 60 }));
  await site.reaches(id, state);
}

const callsIn = async (site) => (await site.ledger()).filter(({ kind }) => kind !== "outcome");

describe("the spend", () => {
  // A counter in Redis drifts from the books, as reported in https://github.com/BerriAI/litellm/issues/30460
  test("that is enforced equals the ledger's, after a lost reply to a settlement and a flush of Redis", async () => {
    const [redis, proxy] = await Promise.all([
      startRedis({ announce: console.error }),
      createDatabase().then(startProxy),
    ]);
    onTestFinished(redis.stop);
    onTestFinished(proxy.close);
    const site = await openSite({ ...dimes(2), databaseUrl: proxy.url, redisUrl: redis.url });
    await site.run(["ingest", "expensive"]);
    proxy.loseCommitAfter(/over_hold/);
    await expectEnding(site, "repeated", "done");
    expect(proxy.lost()).toBe(1);

    await site.system.redis.flushall();
    await expectEnding(site, "still fits", "done");
    await expectEnding(site, "does not", "deferred");
    const day = (await budgetViews(site.system)).find(
      ({ budget, span }) => budget === "expensive" && span === "day",
    );
    expect([day.spentUsd, sumOf(await site.ledger())]).toEqual(["0.2", "0.2"]);
  });

  // A budget reopens in the wrong time zone, as reported in https://github.com/BerriAI/litellm/issues/34896
  test("of a Tokyo day still counts at 14:59:59Z, and no longer at 15:00:00Z", async () => {
    const site = await openSite(dimes(1, { timeZone: "Asia/Tokyo" }));
    const stopClockAt = (time) =>
      site.sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable
        as $$ select timestamptz '${time}' $$`);
    await stopClockAt("2027-01-10T14:59:59Z");
    await site.run(["ingest", "expensive"]);
    await expectEnding(site, "uses the cap", "done");
    await expectEnding(site, "finds none", "deferred");
    await stopClockAt("2027-01-10T15:00:00Z");
    await expectEnding(site, "has room", "done");
    expect((await callsIn(site)).map(({ day }) => day)).toEqual(["2027-01-10", "2027-01-11"]);
  });

  // A batch is charged at each poll, or never, as reported in https://github.com/BerriAI/litellm/pull/37050
  test("of a batch is booked once by two pollers that poll three times each, the first download cut", async () => {
    const site = await openSite({
      config: { flows: [ask] },
      script: ({ kind }) => (kind === "batch_get" ? { fault: "overloaded" } : undefined),
    });
    const workers = await site.run();
    await site.push(...askEvents(6).map((event) => ({ ...event, defer: true })));
    await site.rests(6);
    await beginNight(site.system);
    const batch = await until(async () => {
      const [posted] =
        await site.sql`select *, 0 as age_ms from worthit.batches where provider_id is not null`;
      expect(posted).toBeDefined();
      return posted;
    });
    await workers.stop();

    const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseUrl } = site.env;
    const claude = createClaude({ via: "anthropic", apiKey, baseUrl });
    onTestFinished(() => claude.close());
    let downloads = 0;
    site.simulator.script(({ kind }) =>
      kind === "batch_results" && ++downloads === 1 ? { fault: "cut" } : undefined,
    );
    await until(async () =>
      expect(await claude.batches.get(batch.providerId)).toMatchObject({ ended: true }),
    );
    const poller = async () => {
      for (let poll = 0; poll < 3; poll++)
        await collectBatch(site.system, claude.batches, batch).catch(() => {});
    };
    await Promise.all([poller(), poller()]);

    expect(downloads).toBeGreaterThanOrEqual(2);
    expect(await callsIn(site)).toMatchObject(Array(6).fill({ kind: "call", batch: true }));
    await site.expectBalanced();
  });

  // A NUL in the text loses the cost, as reported in https://github.com/BerriAI/litellm/issues/21290
  test("is recorded with a NUL and a lone surrogate in a tool's result", async () => {
    const odd = "a\u0000b\ud800";
    const Note = z.object({ note: z.string() });
    const tool = defineTool({
      name: "look_up",
      description: "Finds a note.",
      input: Note,
      output: Note,
      run: () => ({ note: odd }),
    });
    const specialist = defineSpecialist({ name: "clerk", expertise: "You find notes.", tools: [tool] });
    const pipeline = definePipeline({ name: "notes", input: Note, worth: { minutes: 8 } })
      .stage({
        name: "find",
        specialist,
        tool,
        task: () => "Find it.",
        input: (all) => all,
        extract: (all) => all,
      })
      .reply({ template: () => "Found." });
    const flow = defineFlow({
      type: "notes",
      data: Note,
      queue: "expensive",
      run: ({ data }, { step }) => pipeline.run(step, data),
    });
    const site = await openSite({ config: { flows: [flow] } });
    await site.run(["ingest", "expensive"]);
    await site.push({ id: "n", type: "notes", data: { note: "plain" } });

    expect((await site.reaches("n", "done")).result).toMatchObject({ note: odd });
    expect(JSON.stringify(site.simulator.requests[1].body)).toContain("u0000b");
    expect((await callsIn(site)).length).toBeGreaterThan(1);
    await site.expectBalanced();
  });
});
