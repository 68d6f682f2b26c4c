import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { clientsFor, reportOf, today } from "@worthit/cases";
import { demoDiscrepancies, message } from "@worthit/energy";
import { noul } from "@worthit/flow";
import { resolveConfig } from "@worthit/sdk/config";
import * as tuning from "@worthit/tuning";
import { describe, expect, onTestFinished, test } from "vitest";
import { changeOf } from "../../apps/cli/src/what-if-change.ts";
import { launch } from "../support/processes.ts";
import { openSite, sumOf, until } from "../support/site.ts";
import { asking, byText, times } from "./support.ts";

const AIM = { target: 0.8, confidence: 0.95 };
const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

/** The template is right at 0.95 and wrong at 0.88, and those who need a person score 0.4. */
const LABELLED = [
  ...times(16, (n) => ({ ...asking(`a${n}`, 0.95), labels: { template: true, escalate: false } })),
  ...times(16, (n) => ({ ...asking(`b${n}`, 0.88, 0.4), labels: { template: false, escalate: true } })),
];

async function plan({ system, env }, rows, config = system.config) {
  const { events } = tuning.readCalibrationFile(
    { name: "e.jsonl", bytes: Buffer.from(jsonLines(rows)) },
    config,
  );
  const clients = clientsFor("fast", config, env);
  onTestFinished(clients.close);
  const planned = await tuning.planTriage({ ...system, config, rules: config.rules }, events);
  return {
    ...planned,
    pay: () => planned.ask(clients, { onProgress() {}, signal: new AbortController().signal }),
  };
}

async function apply({ system }, changes = {}) {
  const answers = times(20, () => ({ gold: "a", pred: "a", confidence: 0.95 }));
  const recorded = { answers, model: "jev-1.14.0", simulated: false, ...changes };
  const calibration = tuning.calibrateAnswers(recorded, { ...AIM, source: "file", config: system.config });
  return tuning.applyCalibration(system, await tuning.storeCalibration(system, calibration), "admin");
}

async function labelAll({ system }, answers) {
  const offered = await tuning.casesToLabel(system, 1000);
  for (const { id } of offered) await tuning.labelCase(system, id, { answers, by: "operator" });
  return offered.map(({ id }) => id);
}

describe("labelled events", () => {
  test("are paid for once, touch no member, and give thresholds that running workers take up until undone", async () => {
    const site = await openSite({ script: byText });
    await site.run();
    await writeFile(join(site.folder, "past.jsonl"), jsonLines(LABELLED));
    const { code, stdout, stderr } = await site.cli([
      "calibrate",
      "past.jsonl",
      "--target",
      "0.8",
      "--apply",
      "--json",
    ]);
    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/32 questions to ask Jev.*should cost \$0\.00.*no "time" on 32 events.*32\/32/s);
    expect(JSON.parse(stdout)).toMatchObject({
      threshold: 0.95,
      coverage: 0.5,
      rows: 32,
      simulated: true,
      version: 1,
      gates: [
        {
          model: "jev-1.14.0",
          summary: expect.stringMatching(
            /80% of the cases that reach it are right.*template and fromStatement together.*Would an explanation.*other rules/,
          ),
          current: { errors: 16 },
          proposed: { thresholds: { template: 0.95, fromStatement: 0.95 } },
        },
        {
          gate: "escalate",
          current: { errors: 16 },
          proposed: { thresholds: { escalate: 0.06 }, errors: 0 },
        },
      ],
    });
    expect(await readFile(join(site.folder, "calibration.html"), "utf8")).toContain("Simulated");
    expect(await plan(site, LABELLED)).toMatchObject({ toAsk: 0, answered: 32 });
    expect([await site.inbox(), await site.cases()]).toEqual([[], []]);
    expect(await apply(site)).toMatchObject({
      ok: false,
      message: expect.stringContaining("Version 1 certified template and fromStatement together"),
    });
    expect((await site.outcomes()).map(({ type, subject }) => [type, subject])).toEqual([
      ["case.closed", undefined],
    ]);
    const report = await reportOf(site.system, await today(site.system));
    expect(report).toMatchObject({
      cases: 0,
      savedMinutes: 0,
      steps: [{ step: "triage", calls: 32, costUsd: report.costUsd }],
    });

    await site.push(asking("after", 0.9));
    expect(await site.reaches("after", "done")).toMatchObject({ route: "model" });
    const undone = await site.cli(["calibrate", "--undo", "--by", "admin"]);
    expect(undone.stdout).toMatch(/template +0\.85 +0\.85 +the config.*undone by admin/s);
    await site.push(asking("undone", 0.9));
    expect(await site.reaches("undone", "done")).toMatchObject({ route: "template" });
    expect(await plan(site, [{ ...asking("undone", 0.9), labels: { template: true } }])).toMatchObject({
      toAsk: 0,
    });
    await site.expectBalanced();
  });

  test("stop at half of the day's budget, and two runs at once pay only for what is left", async () => {
    const site = await openSite({ script: byText });
    const tight = resolveConfig({ budgets: { fast: { day: "0.001 USD" } } });
    await expect((await plan(site, LABELLED, tight)).pay()).rejects.toThrow("half of budgets.fast.day");
    await site.expectBalanced();
    const paid = site.calls("jev").length;
    expect(Number(sumOf(await site.ledger()))).toSatisfy((usd) => usd > 0 && usd < 0.00075);

    const plans = [await plan(site, LABELLED), await plan(site, LABELLED)];
    expect(plans[0].toAsk).toBe(32 - paid);
    await Promise.all(plans.map(({ pay }) => pay()));
    expect(site.calls("jev")).toHaveLength(32);
    await site.expectBalanced();
  });

  test("reach a dev's simulator, and Ctrl-C lets the calls under way settle", async () => {
    let answer: () => void;
    const held = new Promise<void>((resolve) => {
      answer = resolve;
    });
    let asked = 0;
    const site = await openSite({
      async script(call) {
        asked += 1;
        await held;
        return byText(call);
      },
    });
    await mkdir(join(site.folder, ".worthit"));
    const dev = { ...site.env, pid: process.pid, simulator: site.simulator.env };
    await writeFile(join(site.folder, ".worthit/dev.json"), JSON.stringify(dev));

    const run = launch(["calibrate", "-", "--target", "0.8"], {
      cwd: site.folder,
      env: {},
      input: jsonLines(LABELLED),
    });
    await until(() => expect(asked, run.output.stderr).toBe(6));
    run.child.kill("SIGINT");
    await until(() => expect(run.output.stderr).toContain("Stopping"));
    answer();
    expect(await run.ended).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Interrupted. The answers"),
    });
    expect(await plan(site, LABELLED)).toMatchObject({ answered: 6, toAsk: 26 });
    await site.expectBalanced();
  });

  test("that ask the same count once", async () => {
    const site = await openSite({ script: byText });
    const planned = await plan(
      site,
      times(20, (id) => ({ ...asking("same", 0.95), id, labels: { template: true } })),
    );
    await planned.pay();
    expect(await planned.calibrate(AIM, "copies")).toMatchObject({
      rows: 1,
      threshold: null,
      leftOut: { "labels of events that ask just what an earlier one does": 19 },
    });
  });

  test("of meter differences are measured, with nothing to apply", async () => {
    const site = await openSite();
    const planned = await plan(
      site,
      demoDiscrepancies().map((event) => ({ ...event, labels: { correction: true } })),
    );
    await planned.pay();
    const calibration = await planned.calibrate(AIM, "meters");
    expect(calibration).toMatchObject({
      threshold: null,
      gates: [{ gate: "correction", rows: 2, current: null }],
    });
    expect(Object.values(calibration.leftOut)).toEqual([3]);
    expect(site.calls("claude")).toEqual([]);
  });
});

test("recorded answers need no database", async () => {
  const { folder } = await openSite();
  const input = `gold,pred,confidence\n${"a,a,0.9\n".repeat(30)}${"a,b,0.5\n".repeat(10)}`;
  const { stdout } = await launch(["calibrate", "-", "--target", "0.9", "--json"], {
    cwd: folder,
    env: {},
    input,
  }).ended;
  expect(JSON.parse(stdout)).toMatchObject({ threshold: 0.9, coverage: 0.75, accuracy: 1, rows: 40 });
});

describe("the operators' labels", () => {
  test("count only if the lot drew their case, and the share falls once there are enough", async () => {
    const site = await openSite({
      script: byText,
      config: { labels: { earlyShare: 0.5, enough: 10, share: 0 } },
    });
    await site.run(["ingest", "fast"]);
    const ids = times(60, (n) => `m${n}`);
    await site.push(...ids.map((id) => asking(id, 0.95)));
    await site.rests(60);

    const drawn = (await tuning.casesToLabel(site.system, 60)).map(({ id }) => id);
    expect(drawn.length).toBeGreaterThan(10);
    expect(drawn.length).toBeLessThan(50);
    const label = (id, answers) => tuning.labelCase(site.system, id, { answers, by: "operator" });
    const other = ids.find((id) => !drawn.includes(id));
    expect(await label(other, { template: false, escalate: true })).toEqual({ ok: true, counts: false });
    expect(await label(other, { template: false })).toMatchObject({ code: "invalid" });
    for (const id of drawn.slice(0, 10)) await label(id, { template: true, escalate: false });

    expect(await tuning.casesToLabel(site.system)).toEqual([]);
    expect(await tuning.calibrateOwnLabels(site.system, { ...AIM, target: 0.7 })).toMatchObject({
      rows: 10,
      threshold: 0.95,
      leftOut: { "labels of cases that were not drawn by lot": 2 },
    });
  });

  test("certify nothing while drawn cases are passed over, however long ago", async () => {
    const site = await openSite({
      script: byText,
      config: { labels: { earlyShare: 1, enough: 16, share: 0 } },
    });
    await site.run(["ingest", "fast"]);
    await site.push(...times(24, (n) => asking(`m${n}`, 0.95)));
    await site.rests(24);
    const template = async () => (await tuning.calibrateOwnLabels(site.system, AIM)).gates[0];
    const answers = { template: true, escalate: false };

    const drawn = (await tuning.casesToLabel(site.system, 60)).map(({ id }) => id);
    const skipped = drawn.slice(5, 9);
    for (const id of drawn.slice(0, 20).filter((id) => !skipped.includes(id)))
      await tuning.labelCase(site.system, id, { answers, by: "operator" });
    expect(await template()).toMatchObject({
      drawn: 20,
      proposed: null,
      summary: expect.stringMatching(/^Drawn 20, labelled 16\. No threshold.*Label 3 more/),
    });

    await site.setClock(Date.now() + 60 * 86_400_000);
    expect(await labelAll(site, answers)).toEqual(skipped);
    expect(await template()).toMatchObject({ drawn: 20, rows: 20, proposed: { threshold: 0.95 } });
  });

  test("include each decision on a held template in shadow mode", async () => {
    const site = await openSite({ script: byText, config: { mode: "shadow" } });
    await site.run();
    await site.push(
      ...times(3, (n) => asking(`t${n}`, 0.95)),
      asking("by-model", 0.6),
      asking("escalated", 0.95, 0.9),
    );
    await site.rests(5);
    for (const id of ["t0", "by-model", "escalated"]) await site.decide(id);
    await site.decide("t1", { text: "Altceva." });
    const { gates } = await tuning.calibrateOwnLabels(site.system, AIM);
    expect(gates).toMatchObject([{ gate: "template", drawn: 3, rows: 2, current: { trials: 2, errors: 1 } }]);

    const stricter = changeOf(site.system.config, ["thresholds.template=0.99"]);
    expect(await tuning.whatIf(site.system, stricter)).toMatchObject({
      labelled: 2,
      before: { errors: 1 },
      after: { errors: 0 },
    });
  });

  test("never include a stand-in's answers", async () => {
    const config = { models: { triage: "claude-haiku-5-5" }, labels: { earlyShare: 1 } };
    const site = await openSite({ config });
    await site.run();
    await site.push(asking("m", 0.95));
    await site.rests(1);
    expect(await tuning.casesToLabel(site.system)).toEqual([]);
    await tuning.labelCase(site.system, "m", {
      answers: { template: true, escalate: false },
      by: "operator",
    });
    expect(await tuning.calibrateOwnLabels(site.system, AIM)).toMatchObject({
      gates: [],
      leftOut: { "labels of cases that a stand-in triaged": 2 },
    });
  });
});

describe("an applied version", () => {
  test("from simulated answers is refused by a database that is not simulated", async () => {
    const { system } = await openSite();
    for (const mode of ["live", null]) {
      const refused = await apply(
        { system: { ...system, installation: { ...system.installation, mode } } },
        { simulated: true },
      );
      expect(refused).toMatchObject({ ok: false, message: expect.stringContaining("simulated answers") });
    }
    expect(await tuning.listVersions(system)).toEqual([]);
  });

  test("raises one alert each for another Jev, other questions and contrary labels", async () => {
    const site = await openSite({ script: byText, config: { labels: { earlyShare: 1 } } });
    const { system } = site;
    const alerts = async (books = system) => {
      await tuning.checkDrift(books);
      return (await site.alerts()).map(({ code }) => code.replace("calibration_", ""));
    };
    await apply(site);
    const first = await site.run(["ingest", "fast"]);
    await site.push(...times(6, (n) => asking(`m${n}`, 0.97)));
    await site.rests(6);
    expect(await alerts()).toEqual([]);

    await labelAll(site, { template: false, escalate: false });
    expect(await alerts()).toEqual(["contradicted"]);

    await first.stop();
    await site.run(["ingest", "fast"], { changes: { models: { triage: "jev-1.13.0" } } });
    await site.push(asking("older", 0.97));
    await site.rests(7);
    expect(await alerts()).toEqual(["contradicted", "model_changed"]);

    const gates = message.gates.map((gate) => ({
      ...gate,
      questions: { ...gate.questions, more: noul("More?") },
    }));
    const config = resolveConfig({ flows: [{ ...message, gates }] });
    expect(await alerts({ ...system, config })).toEqual([
      "contradicted",
      "model_changed",
      "questions_changed",
    ]);
  });
});
