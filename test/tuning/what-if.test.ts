import { reportOf, today } from "@worthit/cases";
import { demoDay, demoDiscrepancies, demoInvoices } from "@worthit/energy";
import { defineFlow } from "@worthit/flow";
import { labelCase, whatIf } from "@worthit/tuning";
import Big from "big.js";
import { expect, test } from "vitest";
import { z } from "zod";
import { changeOf } from "../../apps/cli/src/what-if-change.ts";
import { openSite, sumOf } from "../support/site.ts";
import { asking, byText, times } from "./support.ts";

const tried = ({ system }, ...settings) => whatIf(system, changeOf(system.config, settings));
const idsOf = ({ changed }) => changed.map(({ id }) => id).sort();

async function expectReproduced(site) {
  const [result, cases, ledger] = await Promise.all([tried(site), site.cases(), site.ledger()]);
  expect(result).toMatchObject({ cases: cases.length, changed: [], notReplayed: { cases: 0 } });
  expect(result.after).toEqual(result.before);
  expect(result.after.costUsd).toBe(sumOf(ledger));
  expect(result.after.operatorMinutes).toBe(Number(sumOf(ledger, "operatorMinutes")));
  for (const [route, count] of Object.entries(result.after.routes))
    expect(cases.filter((row) => (row.route ?? "open") === route)).toHaveLength(count);
  return result;
}

test("with nothing changed, a day of refusals, tight budgets and older thresholds comes out as recorded", async () => {
  const site = await openSite({
    config: { budgets: { expensive: { day: "0.005 USD" }, nightly: { day: "0.05 USD" } } },
    script: ({ provider, body }) =>
      provider === "claude" && JSON.stringify(body).length % 5 === 0 && body.messages
        ? { refuse: null }
        : undefined,
  });
  const messages = [
    ...demoDay(),
    ...demoDay().map((event) => ({ ...event, id: `again-${event.id}`, subject: null })),
  ];
  const half = messages.length / 2;
  const older = await site.run(undefined, {
    changes: { thresholds: { template: 0.5, escalate: 0.3 }, worthIt: { ratio: 5000 }, operatorPerHour: 70 },
  });
  await site.push(...messages.slice(0, half));
  await site.rests(half);
  await older.stop();

  await site.run();
  const others = [
    ...messages.slice(half),
    ...demoDiscrepancies(),
    ...demoInvoices(new Date()),
    { ...asking("later", 0.5), defer: true },
  ];
  await site.push(...others);
  const count = half + others.length;
  expect(await site.rests(count)).toMatchObject({
    deferred: expect.any(Number),
    waiting: expect.any(Number),
  });
  expect((await expectReproduced(site)).before.deferrals).toBeGreaterThan(0);

  await site.night();
  await site.rests(count);
  for (const { id } of (await site.inbox()).slice(0, 5)) await site.decide(id, { minutes: 2.5 });
  await site.rests(count);
  await expectReproduced(site);
});

test("a change moves the cases that it should, and makes no call", async () => {
  const site = await openSite({ script: byText, config: { labels: { earlyShare: 1 } } });
  await site.run();
  const events = [
    asking("sure", 0.95),
    asking("close", 0.87),
    ...times(3, (n) => asking(`model${n}`, 0.7, 0.2)),
  ];
  for (const event of events) {
    await site.push(event);
    await site.reaches(event.id, "done");
  }
  await labelCase(site.system, "close", { answers: { template: false, escalate: false }, by: "operator" });
  const answers = (await site.ledger()).filter(({ step, kind }) => step === "answer" && kind === "call");
  const calls = site.simulator.bill().calls.length;
  const { before } = await expectReproduced(site);
  const report = await reportOf(site.system, await today(site.system));
  expect(before).toMatchObject({ net: report.net, cost: report.cost, errors: 1 });
  expect(report.steps[0]).toEqual({
    type: "message",
    step: "answer",
    calls: 3,
    cacheSavedUsd: "0",
    costUsd: sumOf(answers),
    expectedUsd: sumOf(answers, "expectedUsd"),
  });
  const plusAnswers = (factor) => new Big(sumOf(answers)).times(factor).plus(before.costUsd);

  const stricter = await tried(site, "thresholds.template=0.9");
  expect(stricter.changed).toMatchObject([
    {
      id: "close",
      after: { route: "model", estimated: true, destination: { step: "answer", pricedFrom: "like steps" } },
    },
  ]);
  expect(stricter.after).toMatchObject({
    routes: { template: 1, model: 4 },
    errors: 0,
    savedMinutes: before.savedMinutes,
  });
  expect(Number(stricter.after.costUsd)).toBeCloseTo(plusAnswers(1 / 3).toNumber(), 10);

  const looser = await tried(site, "thresholds.template=0.6");
  expect(looser.after).toMatchObject({ routes: { template: 5 }, costUsd: plusAnswers(-1).toFixed() });

  for (const setting of [
    "worthIt.ratio=1000000",
    "budgets.expensive.day=0 USD",
    "budgets.expensive.month=0 RON",
  ]) {
    const { after } = await tried(site, setting);
    expect(after, setting).toMatchObject({
      deferrals: 3,
      routes: before.routes,
      costUsd: plusAnswers(-0.5).toFixed(),
    });
  }
  const [{ amountUsd }] =
    await site.sql`select max(amount_usd) as amount_usd from worthit.holds where step = 'answer'`;
  expect(idsOf(await tried(site, `budgets.expensive.day=${amountUsd} USD`))).toEqual(["model1", "model2"]);

  const worthless = await tried(site, "operatorPerHour=0");
  expect(worthless.after).toMatchObject({ routes: { human: 3 }, operatorMinutes: 30, net: "0.00" });
  expect((await tried(site, "operatorPerHour=100")).after.net).toBe("40.00");
  const untriaged = await tried(site, "budgets.fast.day=0 USD");
  expect(untriaged.after).toMatchObject({ routes: { open: 5 }, costUsd: "0" });
  expect(untriaged.changed[0].after.destination).toEqual({ step: "register", pricedFrom: null });

  const { input, output } = site.system.rules.prices["claude-haiku-5-5"];
  const doubled = await tried(
    site,
    `prices.dear.1={"input":${2 * input},"output":${2 * output}}`,
    "models.answer=dear.1",
  );
  expect(doubled).toMatchObject({ changed: [], after: { costUsd: plusAnswers(1).toFixed() } });

  const outside = await whatIf(site.system, changeOf(site.system.config, []), { to: "2020-01-01" });
  expect(outside.cases).toBe(0);
  const { stdout } = await site.cli(["whatif", "--set", "thresholds.template=0.9", "--from", report.day]);
  expect(stdout).toMatch(/Template +2 +1 +-1.*close +template +model +answer .*\(estimate\)/s);
  expect(site.simulator.bill().calls).toHaveLength(calls);
  await site.expectBalanced();
});

test("deferred work comes back to the day when the rule that held it is lifted", async () => {
  const site = await openSite({ script: byText, config: { budgets: { expensive: { day: "0 USD" } } } });
  await site.run();
  await site.push(asking("batched", 0.7));
  await site.reaches("batched", "deferred");
  await site.night();
  await site.reaches("batched", "done");
  await site.push(asking("pending", 0.7));
  await site.reaches("pending", "deferred");
  const batched = (await site.ledger()).find(({ batch }) => batch);

  const { before, after } = await tried(site, "budgets.expensive.day=null");
  expect([before.deferrals, after.deferrals, after.routes.model]).toEqual([2, 0, 2]);
  expect(after.costUsd).toBe(new Big(batched.costUsd).times(3).plus(before.costUsd).toFixed());
  expect((await tried(site, "budgets.nightly.day=0 USD")).changed).toMatchObject([
    { id: "batched", after: { route: "human" } },
  ]);
});

test("settings are honoured, a flow's own code is never run, and a flow that has changed is set apart", async () => {
  let effects = 0;
  const flowAsking = (question) =>
    defineFlow({
      type: "order",
      data: z.object({ amount: z.number() }),
      settings: z.object({ orders: z.object({ limit: z.number() }).default({ limit: 10 }) }),
      queue: "expensive",
      async run({ data }, { step, settings }) {
        if (data.amount > 100)
          await step.claude("check", { model: "answer", prompt: question, worth: { minutes: 5 } });
        if (data.amount > settings.orders.limit) await step.run("charge", () => ++effects);
      },
    });
  const site = await openSite({ config: { flows: [flowAsking("Is it sound?")] } });
  await site.run();
  await site.push(...[5, 500].map((amount) => ({ id: `o${amount}`, type: "order", data: { amount } })));
  await site.rests(2);

  const lower = await tried(site, "settings.orders.limit=1");
  expect(lower.changed).toMatchObject([{ id: "o5", after: { destination: { step: "charge" } } }]);
  expect(effects).toBe(1);

  const config = { ...site.system.config, flows: new Map([["order", flowAsking("Is it fair?")]]) };
  const edited = await tried({ system: { ...site.system, config } });
  expect(edited).toMatchObject({
    changed: [],
    notReplayed: { cases: 1, costUsd: sumOf(await site.ledger()) },
  });
  expect(edited.after).toEqual(edited.before);

  for (const [setting, message] of [
    ["thresholds.tempalte=0.9", "thresholds.tempalte: no flow has such a key"],
    ["budgets.fast.day=1", "budgets.fast.day: expected an amount and a currency"],
    ["settings.orders.limit=many", "settings.orders.limit"],
    ["currency=EUR", "currency cannot be replayed"],
    ["thresholds.template", "expected KEY=VALUE"],
  ])
    expect(() => changeOf(config, [setting])).toThrow(message);
});
