import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { erasePersonalData, findPersonalData, openIntake, reportOf, savingsOf, today } from "@worthit/cases";
import { choice } from "@worthit/flow";
import { labelCase, whatIf } from "@worthit/tuning";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { changeOf } from "../../apps/cli/src/what-if-change.ts";
import { placesWith } from "../support/dumps.ts";
import { ask, askEvent, flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, sumOf, until } from "../support/site.ts";

const ROOMY = { expensive: { day: null }, nightly: { day: null }, subject: { day: null } };
const nthOf = ({ body }) => Number(/Ticket (\d+)/.exec(JSON.stringify(body))?.[1]);

/** Sends the next events of a site, and waits until they have ended. Returns the last one's case. */
async function sendMore(site, count, eventOf = (id) => ownEvent(id, {}, { subject: `s-${id}` })) {
  const intake = openIntake(site.system);
  const from = site.sent ?? 0;
  site.sent = from + count;
  await Promise.all(
    Array.from({ length: count }, (_, index) => intake({ event: eventOf(`${from + index}`) })),
  );
  await until(async () =>
    expect(await site.sql`select from worthit.cases where state = 'active'`).toHaveLength(0),
  );
  return site.case(`${site.sent - 1}`);
}

const stepOf = async (site) => (await savingsOf(site.system)).steps[0];
const codesOf = async (site) => (await site.alerts()).map(({ code }) => code);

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

describe("worthit try", () => {
  const [STRONG, GOOD, POOR] = ["claude-opus-5-5", "claude-sonnet-5", "claude-haiku-5-5"];
  const grader = (rest) =>
    flowOf(({ id }, { step }) =>
      step.ask("grade", {
        model: "analysis",
        system: "Grade it.",
        prompt: `Ticket ${id}`,
        maxTokens: 200,
        worth: { minutes: 5 },
        ...rest,
      }),
    );
  const typed = grader({ schema: z.object({ grade: z.enum(["pass", "fail"]) }) });
  const failingOneIn = (rates) => (call) => ({
    json: { grade: nthOf(call) % rates[call.body.model] === 1 ? "fail" : "pass" },
  });

  async function withHistory(flow, count, script) {
    const site = await openSite({
      config: { flows: [{ ...flow, queue: "expensive" }], budgets: ROOMY },
      script: (call) => ({ usage: { outputTokens: 20 }, ...script(call) }),
    });
    await site.run();
    await sendMore(site, count);
    return site;
  }
  const modelOf = (view) => view.steps[0].calls[0].model;

  test("offers a model that agrees 98% of the time, refuses one at 90%, and applies with no restart until audits object", async () => {
    const site = await withHistory(typed, 300, failingOneIn({ [GOOD]: 50, [POOR]: 10 }));
    const command = ["try", "own/grade", "--model", GOOD, POOR];
    const [result] = await site.json(...command);
    expect(result).toMatchObject({
      offer: GOOD,
      candidates: [
        { agreed: 294, samples: 300, offered: true, judged: 0, differing: { length: 6 } },
        { agreed: 270, offered: false },
      ],
    });
    expect(result.candidates[0].costRatio).toBeCloseTo(0.5, 0);
    const trial = (await site.ledger()).filter(({ type }) => type === "(trial)");
    expect([sumOf(trial), trial.every(({ batch }) => batch)]).toEqual([result.spentUsd, true]);

    const { stdout, stderr } = await site.cli([...command, "--apply"]);
    expect(stderr).toContain("That should cost $");
    expect(stdout).toMatch(/294\/300.*offered\n.*refused.*"pass"} +{"grade":"fail"/s);
    expect(site.calls("claude")).toHaveLength(900);
    expect(modelOf(await sendMore(site, 20))).toBe(GOOD);
    await site.night();
    expect(await stepOf(site)).toMatchObject({
      kind: "applied",
      state: "in_force",
      cheapAnswers: 20,
      samples: 320,
    });

    site.simulator.script(failingOneIn({ [GOOD]: 2 }));
    await sendMore(site, 30);
    await site.night();
    await until(async () => expect(await codesOf(site)).toEqual(["saving_taken_back"]));
    expect(modelOf(await sendMore(site, 1))).toBe(STRONG);
    await site.expectBalanced();
  });

  test("judges prose in both orders, tries an edited prompt, and can be undone", async () => {
    const script = (call) => {
      const { system, messages, output_config: config } = call.body ?? {};
      if (!messages) return {};
      if (!config?.format)
        return {
          text: `The ticket is fine, and nothing more needs doing (${JSON.stringify(system).length}).`,
        };
      // This judge favours one position in one case.
      const { first } = JSON.parse(messages[0].content);
      return { json: { verdict: nthOf(call) === 7 && first.answer.includes("(11)") ? "different" : "same" } };
    };
    const site = await withHistory(grader(), 30, script);
    await writeFile(join(site.folder, "short.txt"), "\ufeffGrade.\r\n");
    const [result] = await site.json(
      "try",
      "own/grade",
      "--model",
      POOR,
      "--system",
      "short.txt",
      "--target",
      "0.8",
      "--apply",
    );
    expect(result).toMatchObject({
      applied: POOR,
      candidates: [{ agreed: 29, judged: 30, differing: [{ caseId: "7" }] }],
    });

    await sendMore(site, 1);
    expect(site.simulator.requests.at(-1).body).toMatchObject({ model: POOR, system: "Grade." });
    await site.night();
    expect(await stepOf(site)).toMatchObject({ samples: 31, losses: 1, judged: true });
    expect(await site.json("try", "--undo")).toMatchObject([{ undone: POOR }]);
    expect(modelOf(await sendMore(site, 1))).toBe(STRONG);
  });

  test("stays in its budget when answers cost more than expected, and goes on where it stopped", async () => {
    const site = await withHistory(typed, 40, (call) => ({
      ...failingOneIn({})(call),
      usage: { inputTokens: 10, outputTokens: call.body.model === STRONG ? 5 : 200 },
    }));
    const command = ["try", "own/grade", "--model", GOOD, "--json"];
    const cut = await site.cli([...command, "--budget", "0.01"]);
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining("the trial's --budget") });
    expect(Number(JSON.parse(cut.stdout).spentUsd)).toSatisfy((usd) => usd > 0 && usd <= 0.01);
    expect(JSON.parse((await site.cli(command)).stdout)).toMatchObject({
      open: 0,
      offer: null,
      candidates: [{ agreed: 40 }],
    });
    expect(site.calls("claude")).toHaveLength(80);
    expect(await site.cli(["try", "own/grade", "--model", "gpt"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"gpt" is not'),
    });
    await site.expectBalanced();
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
