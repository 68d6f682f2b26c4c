import { erasePersonalData, findPersonalData, openIntake, reportOf, today } from "@worthit/cases";
import { choice } from "@worthit/flow";
import { labelCase, whatIf } from "@worthit/tuning";
import { describe, expect, test } from "vitest";
import { changeOf } from "../../apps/cli/src/what-if-change.ts";
import { placesWith } from "../support/dumps.ts";
import { ask, askEvent, flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, sumOf } from "../support/site.ts";
import { nthOf, ROOMY, sendMore, stepOf } from "../support/tickets.ts";

describe("step.classify", () => {
  const sorter = (question) =>
    flowOf(async ({ id }, { step }) => {
      const topic = await step.classify("topic", {
        state: `Ticket ${id}`,
        question,
        strong: "agent",
        agreement: 0.8,
        worth: { minutes: 5 },
        maxWait: "1m",
      });
      await step.note("sorted", { result: topic });
      await step.reply("reply", { text: "Noted." });
    });
  const flow = sorter(choice("Which?", { a: null, b: null }));

  /** The strong model always says "a". The cheap one is sure of two cases in three, and wrong in the third. */
  const usual = (call) => {
    if (call.provider !== "jev") return { json: { topic: "a" } };
    return {
      answers: {
        topic: nthOf(call) % 3 === 0 ? { choice: "b", confidence: 0.4 } : { choice: "a", confidence: 0.9 },
      },
    };
  };

  async function certified() {
    const site = await openSite({ config: { flows: [flow], budgets: ROOMY }, script: usual });
    const roles = await site.run();
    await sendMore(site, 60);
    await site.night();
    expect(await stepOf(site)).toMatchObject({ state: "in_force", threshold: 0.41, samples: 60, losses: 0 });
    return Object.assign(site, { roles });
  }

  test("certifies itself, audits by night without holding up a case, and accounts for it all", async () => {
    const site = await certified();
    expect(await site.case("0")).toMatchObject({
      route: "template",
      result: { choice: "a", by: "strong", confidence: 0.4 },
    });
    expect(await sendMore(site, 1)).toMatchObject({ result: { choice: "a", by: "strong" } });
    const sure = await sendMore(site, 1);
    expect(sure).toMatchObject({ state: "done", result: { choice: "a", by: "cheap", confidence: 0.9 } });
    expect(sure.steps[1].why[0]).toMatch(
      /cheap model answers.*threshold of 0.41.*6[01] samples.*audited at night/,
    );
    expect(await site.cases({ type: "(audit)", state: "deferred" })).toHaveLength(1);

    await site.json("drain", "--wait");
    expect((await site.ledger()).at(-1)).toMatchObject({
      type: "(audit)",
      step: "own/topic",
      queue: "nightly",
      batch: true,
    });
    const [{ steps }] = await site.json("savings");
    expect(steps).toMatchObject([{ samples: 62, cases: 62, costUsd: sumOf(await site.ledger()) }]);
    expect(await site.cases()).toHaveLength(62);
    expect(new Set((await site.outcomes()).map(({ data }) => data.caseId)).size).toBe(62);

    await erasePersonalData(site.system, await findPersonalData(site.system, "s-61"));
    expect(await placesWith(site, /Ticket 61/)).toEqual([]);
    await site.expectBalanced();
  });

  test("is taken back when the cheap model turns bad, and when the question changes", async () => {
    const site = await certified();
    site.simulator.script((call) => (call.provider === "jev" ? { answers: { topic: "b" } } : usual(call)));
    expect(await sendMore(site, 20)).toMatchObject({ result: { choice: "b", by: "cheap" } });
    await site.night();
    expect(await site.alerts()).toMatchObject([
      { code: "saving_taken_back", message: expect.stringContaining("Recent samples") },
    ]);

    site.simulator.script(usual);
    expect((await sendMore(site, 1)).steps[1].result).toMatchObject({ by: "strong", samples: 0 });
    await sendMore(site, 40);
    await site.roles.stop();
    await site.run(undefined, { changes: { flows: [sorter(choice("Which one?", { a: null, b: null }))] } });
    expect(await sendMore(site, 1)).toMatchObject({ result: { by: "strong" } });
    expect((await site.alerts()).at(-1).message).toContain("The question has changed.");
  });

  test("takes no stand-in's answer, and no cheap one while audits are overdue", async () => {
    const site = await certified();
    await site.roles.stop();
    await site.run(["fast", "expensive"]);
    await site.sql`update worthit.providers set closed_for = 'paused' where name = 'jev'`;
    site.simulator.script(() => ({ answers: { topic: "a" } }));
    expect((await sendMore(site, 1)).steps[1].result).toMatchObject({ by: "strong", why: "stand_in" });
    await site.sql`update worthit.providers set closed_for = null`;

    const intake = openIntake(site.system);
    const whyOf = (id) =>
      intake({ event: ownEvent(id) }).then(async () => (await site.reaches(id, "done")).steps[1].result.why);
    site.simulator.script(usual);
    expect(await whyOf("100")).toBe("sure");
    await site.skip("50h");
    expect(await whyOf("101")).toBe("suspended");
    await site.run(["nightly"]);
    await site.night();
    expect(await whyOf("103")).toBe("sure");
  });

  test("counts a sample whose strong answer never comes as a disagreement, after an audit has tried again", async () => {
    const script = (call) =>
      call.provider === "jev"
        ? { answers: { topic: "a" } }
        : nthOf(call) % 2
          ? { text: "No idea" }
          : usual(call);
    const site = await openSite({ config: { flows: [flow], budgets: ROOMY }, script });
    await site.run();
    await sendMore(site, 60);
    expect((await stepOf(site)).samples).toBeLessThan(10);
    await site.night();
    expect(await stepOf(site)).toMatchObject({ state: "sampling", samples: 60 });
  });
});

describe("the day's money", () => {
  test("is kept for the better steps that yesterday brought later, except from urgent work", async () => {
    const config = { flows: [ask], worthIt: { pace: true }, budgets: { expensive: { day: "0.002 USD" } } };
    const site = await openSite({
      config,
      script: () => ({ usage: { inputTokens: 10, outputTokens: 198 } }),
    });
    await site.run(["expensive"], { concurrency: 1 });
    const asking =
      (minutes, urgency = 0) =>
      (id) =>
        askEvent(id, { minutes, urgency, maxTokens: 200 });
    async function day(date) {
      await site.setClock(`${date}T07:00:00Z`);
      const early = await sendMore(site, 20, asking(1));
      const urgent = await sendMore(site, 1, asking(1, 3));
      await site.setClock(`${date}T14:00:00Z`);
      await sendMore(site, 30, asking(60));
      return { early, urgent, saved: (await reportOf(site.system, date)).savedMinutes };
    }
    expect((await day("2027-03-01")).saved).toBeLessThan(25);
    const { early, urgent, saved } = await day("2027-03-02");
    expect(saved).toBeGreaterThan(900);
    expect(early).toMatchObject({
      state: "deferred",
      waitingFor: "worth",
      steps: [{ detail: { weighing: { paced: true } } }],
    });
    expect(early.steps[0].why[0]).toContain("to keep the day's money for better work");
    expect(urgent.state).toBe("done");

    const replay = (setting) => whatIf(site.system, changeOf(site.system.config, [setting]));
    const dayCases = ({ changed }) => changed.filter(({ after }) => !after.deferred).length;
    expect(dayCases(await replay("worthIt.pace=true"))).toBeLessThan(3);
    expect(dayCases(await replay("worthIt.pace=false"))).toBeGreaterThan(15);
  });

  test("is weighed by what a step has really cost, once it has run ten times", async () => {
    const site = await openSite({
      config: { flows: [ask] },
      script: () => ({ usage: { inputTokens: 20, outputTokens: 20 } }),
    });
    await site.run();
    const expected = async (count) =>
      (await sendMore(site, count, askEvent)).steps[0].detail.weighing.costUsd;
    expect(Number(await expected(10))).toBeGreaterThan(0.0002);
    expect(await expected(1)).toBe("0.000012");
  });
});

test("a reply gives its minutes back once, if it is marked or labelled wrong or its subject soon reaches a person", async () => {
  const site = await openSite({ config: { labels: { earlyShare: 1 } }, script: routeTo("template") });
  await site.run();
  await sendMore(site, 5, (id) => messageEvent(id, undefined, { subject: `s-${id}` }));
  const report = async () => reportOf(site.system, { to: await today(site.system) });
  expect(await report()).toMatchObject({ savedMinutes: 30, held: { replies: 5, givenBack: 0, lot: null } });

  for (const _ of [1, 2])
    expect(await site.cli(["wrong", "0", "--by", "operator"])).toMatchObject({ code: 0 });
  for (const id of ["1", "2", "3"])
    await labelCase(site.system, id, { answers: { template: id !== "1", escalate: false }, by: "operator" });
  site.simulator.script(routeTo("person"));
  await sendMore(site, 1, (id) => messageEvent(id, "Tot nu înțeleg", { subject: "s-2" }));
  await site.skip("3d");
  await sendMore(site, 1, (id) => messageEvent(id, "Altă întrebare", { subject: "s-3" }));

  expect(await report()).toMatchObject({
    savedMinutes: 12,
    held: { givenBack: 3, lot: { replies: 3, held: 1, low: 0.0615, high: 0.7923 } },
  });
  expect((await site.ledger({ eventId: "0" })).map(({ savedMinutes }) => savedMinutes)).toEqual([0, 6, -6]);
  expect(await site.cli(["wrong", "5", "--by", "operator"])).toMatchObject({ code: 1 });
});
