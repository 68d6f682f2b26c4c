import { closeFault, retryCase } from "@worthit/cases";
import { describe, expect, test } from "vitest";
import { flowOf, question } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const ASK = { title: "Go on?", minutes: 1 };

async function caseOn(flow, config = {}) {
  const site = await openSite({ config: { flows: [flow], ...config } });
  const workers = await site.run();
  await site.push({ id: "c", type: "own", data: { a: 1 } });
  return { site, workers };
}

describe("a flow", () => {
  test("cannot swallow its suspension, and its finished steps never run again", async () => {
    const seen = [];
    const { site } = await caseOn(
      flowOf(async (_, { step }) => {
        await step.run("effect", () => void seen.push("effect"));
        try {
          await step.claude("answer", question("One"));
          await step.human("decision", ASK);
        } catch {
          seen.push("caught");
        } finally {
          seen.push("finally");
        }
      }),
    );
    await site.reaches("c", "waiting");
    expect(seen).toEqual(["effect"]);
    await site.decide("c");
    await site.reaches("c", "done");
    expect(seen).toEqual(["effect", "finally"]);
    expect(site.calls("claude")).toHaveLength(1);
  });

  test("gets back from its journal and its records exactly what it put in", async () => {
    const values = [
      { b: 1, a: { z: null } },
      "10.5",
      "9007199254740993",
      10.5,
      "a\u0000\ud800",
      null,
      [],
      false,
    ];
    const { site } = await caseOn(
      flowOf(async (_, { step }) => {
        const journalled = [];
        for (const [index, value] of values.entries()) {
          journalled.push(
            await step.run(`put-${index}`, ({ records }) => records.put(`${index}`, value).then(() => value)),
          );
        }
        await step.human("decision", ASK);
        const stored = await step.run("get", ({ records }) =>
          Promise.all(values.map((_, index) => records.get(`${index}`))),
        );
        await step.note("result", { result: { journalled, stored } });
      }),
    );
    await site.reaches("c", "waiting");
    await site.decide("c");
    const view = await site.reaches("c", "done");
    expect(JSON.stringify(view.result)).toBe(JSON.stringify({ journalled: values, stored: values }));
    expect(await site.sql`select json_typeof(data) as type from worthit.cases`).toEqual([{ type: "object" }]);
  });

  test("keeps the thresholds that its case started with", async () => {
    const flow = flowOf(
      async (_, { step, thresholds }) => {
        await step.human("decision", ASK);
        await step.note("result", { result: thresholds });
      },
      { thresholds: { sure: 0.5 } },
    );
    const { site, workers } = await caseOn(flow);
    await site.reaches("c", "waiting");
    await workers.stop();
    await site.run(undefined, { changes: { thresholds: { sure: 0.9 } } });
    await site.push({ id: "new", type: "own" });
    await site.reaches("new", "waiting");

    await Promise.all([site.decide("c"), site.decide("new")]);
    expect((await site.reaches("c", "done")).result).toMatchObject({ sure: 0.5 });
    expect((await site.reaches("new", "done")).result).toMatchObject({ sure: 0.9 });
  });

  test("that is strict, and changed under a waiting case, is a fault before anything new runs, and a restart repeats no effect", async () => {
    const effects = [];
    let prompt = "Before";
    const { site } = await caseOn(
      flowOf(
        async (_, { step }) => {
          await step.run("charge", () => void effects.push("charge"));
          await step.reply("receipt", { text: "Received." });
          await step.claude("kept", question("Same"));
          await step.claude("changed", question(prompt));
          await step.human("decision", ASK);
          await step.run("ship", () => void effects.push("ship"));
        },
        { replay: "strict" },
      ),
    );
    await site.reaches("c", "waiting");
    prompt = "After";
    await site.decide("c");
    await until(async () =>
      expect((await site.case("c")).fault).toMatch(/"changed" now asks something other/),
    );
    expect(effects).toEqual(["charge"]);
    expect(await site.decide("c")).toMatchObject({ ok: false, code: "conflict" });

    expect(await site.cli(["retry", "--all", "--restart"])).toMatchObject({
      code: 0,
      stdout: "c: restarted.\n",
    });
    await site.reaches("c", "done");
    expect(effects).toEqual(["charge", "ship"]);
    expect(site.simulator.requests.map(({ body }) => body.messages[0].content)).toEqual([
      "Same",
      "Before",
      "After",
    ]);
    expect((await site.outcomes("c")).filter(({ type }) => /replied|approved/.test(type))).toHaveLength(2);
    await site.expectBalanced();
  });

  test("that keeps throwing goes to the inbox, with one key and one number through all its retries", async () => {
    const tries = [];
    let broken = true;
    const { site } = await caseOn(
      flowOf((_, { step }) =>
        step.run("send", async ({ key, records }) => {
          tries.push([key, await records.next("n"), (await records.claim("k", 1)).won].join());
          if (broken) throw new Error("The warehouse is closed.");
        }),
      ),
    );
    await until(async () => {
      await site.system.queues.fast.promoteJobs();
      expect(tries).toHaveLength(4);
    });
    expect(await site.reaches("c", "waiting")).toMatchObject({ fault: "The warehouse is closed." });
    await until(async () =>
      expect(await site.alerts()).toMatchObject([{ code: "fault", caseId: "c", count: 1 }]),
    );

    broken = false;
    await retryCase(site.system, "c");
    await site.reaches("c", "done");
    expect(tries).toHaveLength(5);
    expect([...new Set(tries)]).toEqual([expect.stringMatching(/send,1,true$/)]);
  });

  test("that hangs gives up its slot, and is run again", async () => {
    let runs = 0;
    const flow = flowOf((_, { step }) =>
      step.run("wait", () => (++runs === 1 ? new Promise(() => {}) : "at last")),
    );
    const { site } = await caseOn(flow, { claude: { timeout: "500ms" }, stuckAfter: "500ms" });
    expect((await site.reaches("c", "done")).steps).toMatchObject([{ result: { value: "at last" } }]);
  });

  test("cannot have money approved twice by being restarted", async () => {
    let amount = "50";
    const { site } = await caseOn(
      flowOf((_, { step }) => step.human("refund", { ...ASK, proposal: { amount, currency: "RON" } })),
    );
    await site.reaches("c", "waiting");
    amount = "51";
    await site.decide("c");
    await until(async () =>
      expect(await retryCase(site.system, "c", { restart: true })).toEqual({ ok: true }),
    );

    await until(async () =>
      expect((await site.case("c")).fault).toMatch(/operator has already approved 50 RON/),
    );
    expect((await site.outcomes("c")).filter(({ type }) => type === "case.approved")).toHaveLength(1);
  });

  test.each([
    [
      "runs two steps at once",
      (step) => Promise.all([step.run("a", () => 1), step.run("b", () => 2)]),
      /use step\.all/,
    ],
    [
      "names two steps alike",
      (step) => step.note("a", {}).then(() => step.note("a", {})),
      /Two steps are named "a"/,
    ],
    [
      "names an unpriced model",
      (step) => step.claude("a", { ...question("x"), model: "claude-typo" }),
      /"claude-typo" has no price/,
    ],
    ["saves NaN minutes", (step) => step.reply("a", { text: "x", savedMinutes: Number.NaN }), /savedMinutes/],
  ])("that %s is a fault, which a person can close with their own reply", async (_, misstep, fault) => {
    const { site } = await caseOn(flowOf((_, { step }) => misstep(step)));
    expect((await site.reaches("c", "waiting")).fault).toMatch(fault);

    await closeFault(site.system, "c", { by: "operator", text: "We will call you." });
    expect((await site.outcomes("c")).at(-1)).toMatchObject({
      type: "case.replied",
      data: { automatic: false, final: true },
    });
    await site.expectBalanced();
  });
});
