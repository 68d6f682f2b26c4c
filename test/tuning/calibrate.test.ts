import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { demoDiscrepancies, message } from "@worthit/energy";
import { noul } from "@worthit/engine";
import { clientsFor, reportOf, today } from "@worthit/engine/runtime";
import { resolveConfig } from "@worthit/sdk/config";
import * as tuning from "@worthit/tuning";
import { describe, expect, onTestFinished, test } from "vitest";
import { launch } from "../support/processes.ts";
import { openSite } from "../support/site.ts";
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
  const { jev, close } = clientsFor("fast", config, env);
  onTestFinished(close);
  const planned = await tuning.planTriage({ ...system, config, terms: config.terms }, events);
  return { ...planned, pay: () => planned.ask(jev, () => {}) };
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
    expect(stderr).toMatch(/32 questions to ask Jev.*should cost \$0\.00.*32\/32/s);
    expect(JSON.parse(stdout)).toMatchObject({
      threshold: 0.95,
      coverage: 0.5,
      rows: 32,
      simulated: true,
      version: 1,
      gates: [
        {
          model: "jev-1.14.0",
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
    expect(await site.inbox()).toEqual([]);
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

  test("stop at the budget, and two runs at once pay only for what is left", async () => {
    const site = await openSite({ script: byText });
    const tight = resolveConfig({ budgets: { fast: { day: "0.0004 USD" } } });
    await expect((await plan(site, LABELLED, tight)).pay()).rejects.toThrow("budgets.fast.day");
    await site.expectBalanced();
    const paid = site.calls("jev").length;
    expect(paid).toBeGreaterThan(0);

    const plans = [await plan(site, LABELLED), await plan(site, LABELLED)];
    expect(plans[0].toAsk).toBe(32 - paid);
    await Promise.all(plans.map(({ pay }) => pay()));
    expect(site.calls("jev")).toHaveLength(32);
    await site.expectBalanced();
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
      gates: [{ gate: "correction", rows: 3, current: null }],
    });
    expect(Object.values(calibration.leftOut)).toEqual([2]);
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
    expect(gates).toMatchObject([{ gate: "template", rows: 2, current: { trials: 2, errors: 1 } }]);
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
    expect(await tuning.thresholdVersions(system)).toEqual([]);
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
