import { alertOf, budgetViews, emit, openCalibrationCase } from "@worthit/cases";
import { defineFlow } from "@worthit/flow";
import { parse } from "csv-parse/sync";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openReceiver } from "../support/receiver.ts";
import { until } from "../support/site.ts";
import { calibrate, openConsole, seen } from "./support.ts";

const refund = defineFlow({
  type: "refund",
  data: z.object({ urgency: z.number().default(0), twice: z.boolean().default(false) }),
  async run({ data }, { step }) {
    await step.note("note", { urgency: data.urgency });
    if (data.twice) await step.note("note", {});
    const proposal = { amount: "10.00", currency: "RON" };
    await step.human("decision", {
      title: "Refund",
      proposal,
      minutes: 9,
      byHandMinutes: 0,
      alike: "refunds",
    });
  },
});

describe("the console's API", () => {
  test("labels a sampled case blind, and applies and undoes a calibration", async () => {
    const site = await openConsole({ config: { labels: { earlyShare: 1 } }, script: routeTo("person") });
    const [approver, admin] = await Promise.all([site.as("approver"), site.as("admin")]);
    await site.run(["ingest", "fast", "expensive"]);
    await site.push(messageEvent("m-1", "Indexul e greșit"));
    await site.rests(1);

    const [sampled] = (await approver("labels")).body.cases;
    expect(Object.keys(sampled)).toEqual([
      "id",
      "type",
      "subject",
      "receivedAt",
      "findings",
      "exhibits",
      "questions",
    ]);
    expect(sampled.exhibits[0].text).toBe("Indexul e greșit");
    expect((await approver("labels", { id: "m-1", answers: { template: false } })).status).toBe(400);
    const answers = { template: false, escalate: true };
    expect((await approver("labels", { id: "m-1", answers })).body).toEqual({ ok: true, counts: true });
    expect(await site.sql`select answers, labelled_by from worthit.labels`).toEqual([
      { answers, labelledBy: "approver" },
    ]);
    expect((await approver("labels")).body).toEqual({ cases: [], more: false });

    await site.system.db.transaction((tx) => openCalibrationCase(tx, "test"));
    expect((await admin("cases")).body.cases.map(({ id }) => id)).toEqual(["m-1"]);
    expect((await admin("overview")).body.report).toMatchObject({ cases: 1, routes: { none: 0 } });

    const status = async () => (await admin("calibration")).body;
    const before = await status();
    expect(before).toMatchObject({ latest: null, thresholds: { template: 0.85 }, versions: [] });
    const tooFew = await calibrate(site, { rows: 3 });
    expect((await status()).latest.whyNotApplicable).toContain("No threshold was certified");
    expect((await admin("calibration/apply", { id: tooFew })).status).toBe(400);

    const id = await calibrate(site, { source: "<b>.csv" });
    expect((await approver("calibration/report")).body).toSatisfy(
      (page) => page.includes(".csv") && !page.includes("<b>"),
    );
    const twice = (path, body) => Promise.all([admin(path, body), admin(path, body)]);
    const [{ body: applied }, repeat] = await twice("calibration/apply", { id });
    expect(repeat.body).toEqual(applied);
    expect(applied.thresholds.template).not.toBe(0.85);
    expect(await status()).toMatchObject({
      thresholds: applied.thresholds,
      versions: [{ appliedBy: "admin" }],
    });

    const { body: newer } = await admin("calibration/apply", { id: await calibrate(site) });
    const undone = await twice("calibration/undo", { version: newer.version });
    expect(undone.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await admin("calibration/undo", { version: applied.version })).status).toBe(200);
    expect((await status()).thresholds).toEqual(before.thresholds);
    expect((await admin("actions")).body.map(({ operator, action }) => `${operator} ${action}`)).toEqual([
      "admin undo_thresholds",
      "admin undo_thresholds",
      "admin apply_calibration",
      "admin apply_calibration",
    ]);
  });

  test("keeps a danger at the head of the alerts, however many come after it", async () => {
    const site = await openConsole();
    const [viewer] = await Promise.all([site.as("viewer"), site.run(["ingest", "fast"])]);
    await site.push(messageEvent("m-1", "Iese fum din invertor"));
    await site.reaches("m-1", "waiting");
    const later = Array.from({ length: 25 }, (_, nth) => alertOf("test", "A later alert", `${nth}`));
    await site.system.db.transaction((tx) => emit(tx, later));
    expect((await viewer("overview")).body.alerts[0]).toMatchObject({ code: "danger", caseId: "m-1" });
  });

  test("orders the inbox, decides like items together, and books the measured minutes", async () => {
    const site = await openConsole({ config: { flows: [refund] } });
    const [approver] = await Promise.all([site.as("approver"), site.run(["ingest", "fast"])]);
    const data = { "=cmd()": {}, "..": { urgency: 3 }, "100%": {}, broken: { twice: true } };
    await site.push(...Object.entries(data).map(([id, data]) => ({ id, type: "refund", data })));
    await site.rests(4);

    const { items } = (await approver("inbox")).body;
    expect(items[0].id).toBe("..");
    const asked = items.filter(({ question }) => question).map(seen);
    expect((await approver("inbox/decide", { ...asked[0], shown: "other", approved: true })).status).toBe(
      409,
    );
    expect((await approver("inbox/decide", { ...asked[0], by: "other", approved: true })).status).toBe(400);
    expect((await approver("inbox/take", { id: ".." })).status).toBe(200);
    expect((await approver("inbox")).body.items[0].takenBy).toBe("approver");
    await site.decide("..", { by: "first" });

    const together = await approver("inbox/decide-together", { items: asked, approved: true, minutes: 1.5 });
    expect(together.body).toMatchObject([
      { ok: false, message: expect.stringContaining("first already") },
      { ok: true },
      { ok: true },
    ]);
    const rows = parse((await approver("ledger.csv")).body, { columns: true, bom: true });
    expect(rows).toContainEqual(
      expect.objectContaining({
        caseId: "'=cmd()",
        operatorMinutes: "0.5",
        measured: "true",
        value: expect.stringMatching(/^-0\.41/),
      }),
    );
    expect((await approver("overview")).body.report).toMatchObject({
      measuredMinutes: 1,
      basis: { operatorMinutes: "mixed" },
    });

    expect((await approver("cases?text=%25")).body.cases.map(({ id }) => id)).toEqual(["100%"]);
    const page = (await approver("cases?limit=3")).body;
    expect((await approver(`cases?before=${page.next}`)).body).toMatchObject({
      cases: [{ id: "=cmd()" }],
      next: null,
    });

    expect((await approver("inbox/retry", { id: "broken" })).status).toBe(200);
    await site.reaches("broken", "waiting");
    await approver("inbox/close", { id: "broken", text: "Done by hand." });
    expect(await site.case("broken")).toMatchObject({ state: "done", reply: "Done by hand." });
  });

  test("raises budgets for today only, and deferred work runs at once", async () => {
    const budgets = { expensive: { day: "0 USD" }, subject: { day: "0 USD" } };
    const site = await openConsole({
      config: { budgets, thresholds: { review: 0.9 } },
      script: routeTo("model"),
    });
    const [admin] = await Promise.all([site.as("admin"), site.run(["ingest", "fast", "expensive"])]);
    await site.push(messageEvent("m-1"));
    await site.reaches("m-1", "deferred");

    expect((await admin("budgets/raise", { budget: "total", usd: "1" })).status).toBe(400);
    expect((await admin("budgets/raise", { budget: "fast", usd: "0.00" })).status).toBe(400);
    await admin("budgets/raise", { budget: "subject", usd: "0.5", runDeferred: false });
    expect((await admin("budgets/raise", { budget: "expensive", usd: "2" })).body).toEqual({ recalled: 1 });
    expect(await site.reaches("m-1", "done")).toMatchObject({ route: "model" });
    await site.expectBalanced();

    const overview = (await admin("overview")).body;
    expect(overview.budgets).toContainEqual(expect.objectContaining({ budget: "subject", limitUsd: "0.5" }));
    expect(overview.flows).toEqual([{ name: "message", calls: 2, costUsd: overview.report.costUsd }]);
    expect(overview.days.at(-1).costUsd).toBe(overview.report.costUsd);
    expect((await admin("actions")).body[0]).toMatchObject({
      operator: "admin",
      detail: { budget: "expensive", usd: "2" },
    });

    expect((await admin("cases?review=unread")).body.cases).toHaveLength(1);
    await admin("reviews", { id: "m-1" });
    expect((await admin("cases?review=unread")).body.cases).toEqual([]);

    const limit = async () =>
      (await budgetViews(site.system)).find(({ budget, span }) => budget === "expensive" && span === "day")
        .limitUsd;
    expect(await limit()).toBe("2");
    await site.setClock(Date.now() + 25 * 3_600_000);
    expect(await limit()).toBe("0");
  });

  test("takes uploads, holds work while a provider is paused, and starts the night", async () => {
    const site = await openConsole({ script: routeTo("model") });
    const [admin] = await Promise.all([site.as("admin"), site.run(["fast", "expensive", "nightly"])]);
    await admin("providers/pause", { provider: "claude", paused: true });

    const form = new FormData();
    const events = [messageEvent("now"), messageEvent("later", undefined, { defer: true }), { id: "bad" }];
    form.append("files", new Blob([events.map((event) => JSON.stringify(event)).join("\n")]), "day.jsonl");
    expect((await admin("uploads", form)).body).toMatchObject({
      accepted: 2,
      failed: 1,
      failures: [{ files: ["day.jsonl"], line: 3 }],
    });
    await until(async () => expect(await site.case("now")).toMatchObject({ waitingFor: "claude" }));
    await site.reaches("later", "deferred");

    await admin("providers/pause", { provider: "claude", paused: false });
    await site.reaches("now", "done");
    await admin("night/start", {});
    await site.reaches("later", "done");
    expect((await admin("overview")).body.night).toMatchObject({
      waiting: [],
      last: { batches: 1, steps: 1 },
    });
  });

  test("lists a delivery that fails, and sends it again", async () => {
    vi.stubEnv("WORTHIT_WEBHOOK_SECRET", `whsec_${Buffer.alloc(32).toString("base64")}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const receiver = await openReceiver(() => ({ status: 500 }));
    const site = await openConsole({ config: { webhook: { url: receiver.url } } });
    const [admin] = await Promise.all([site.as("admin"), site.run([])]);
    await site.system.db.transaction((tx) => emit(tx, [alertOf("test", "Look.")]));
    const failing = async (count) => {
      const { body } = await admin("deliveries");
      expect(body).toHaveLength(count);
      return body;
    };

    const [{ id, error }] = await until(() => failing(1));
    expect(error).toContain("500");
    expect((await admin("overview")).body.alerts).toMatchObject([{ code: "test" }]);
    receiver.answer = () => ({ status: 204 });
    expect((await admin("deliveries/retry", { id })).body).toEqual({ retried: 1 });
    await until(() => failing(0));
  });
});
