import { describe, expect, test } from "vitest";
import { messageEvent, routeTo, TRIAGE } from "../support/messages.ts";
import { openSite } from "../support/site.ts";

describe("a member's message", () => {
  test("takes the template through separate processes, and the ledger has its exact cost", async () => {
    const site = await openSite({ script: routeTo("template") });
    await Promise.all([site.spawn(["ingest", "--port", "0"]), site.spawn(["worker", "fast"])]);
    await site.push(messageEvent("m-1"));
    await site.reaches("m-1", "done");

    const [outcome, ...others] = await site.outcomes();
    expect(others).toEqual([]);
    expect(outcome).toMatchObject({
      type: "case.replied",
      subject: "member-m-1",
      simulated: true,
      data: {
        caseId: "m-1",
        seq: 1,
        final: true,
        automatic: true,
        text: expect.stringContaining("111,91 lei"),
      },
    });
    const [rows, [report], [listed], table] = await Promise.all([
      site.json("ledger"),
      site.json("report"),
      site.json("cases"),
      site.cli(["ledger"]),
    ]);
    expect(rows).toMatchObject([
      {
        caseId: "m-1",
        step: "triage",
        queue: "fast",
        kind: "call",
        inputTokens: 410,
        costUsd: "0.00001722",
        cost: "0.000079212",
        usdRate: "4.6",
      },
      { caseId: "m-1", kind: "outcome", costUsd: "0", savedMinutes: 6, operatorMinutes: 0, value: "5" },
    ]);
    expect(table.stdout).toMatch(/0\.00001722 +0\.00008\b/);
    expect(report).toMatchObject({
      simulated: true,
      cases: 1,
      routes: { template: 1 },
      costUsd: "0.00001722",
      savedMinutes: 6,
      net: "5.00",
    });
    expect(listed).toMatchObject({
      id: "m-1",
      type: "message",
      state: "done",
      route: "template",
      review: false,
      reply: outcome.data.text,
    });
    expect(JSON.stringify(site.simulator.requests)).not.toContain("member-m-1");
    await site.expectBalanced();
  });

  test("goes to Haiku on the expensive queue, with the figures that it was weighed on", async () => {
    const site = await openSite({ script: routeTo("model") });
    await site.run();
    await site.push(messageEvent("m-1"));

    const view = await site.reaches("m-1", "done");
    expect(view.route).toBe("model");
    expect(view.steps.find(({ name }) => name === "answer")).toMatchObject({
      why: ["worth 5.00 RON, costs 0.0018, needs 3×: run now"],
      calls: [{ queue: "expensive", model: "claude-haiku-5-5", expectedUsd: "0.0004" }],
    });
    await site.expectBalanced();
  });

  test("waits for a person, whose words the member gets and whose minutes the ledger gets", async () => {
    const site = await openSite({ script: routeTo("person") });
    await site.run();
    await site.push(messageEvent("m-1"));
    await site.reaches("m-1", "waiting");
    expect(await site.json("inbox")).toMatchObject([
      { id: "m-1", step: "decision", brief: expect.any(String), draft: expect.any(String) },
    ]);

    expect(await site.cli(["approve", "m-1", "--by", "operator", "--text", "Am corectat."])).toMatchObject({
      code: 0,
    });
    expect(await site.reaches("m-1", "done")).toMatchObject({ route: "human", reply: "Am corectat." });
    expect(await site.outcomes("m-1")).toMatchObject([
      { type: "case.replied", data: { seq: 1, automatic: true } },
      { type: "case.waiting", data: { seq: 2 } },
      { type: "case.approved", data: { seq: 3, by: "operator", edited: true } },
      { type: "case.replied", data: { seq: 4, automatic: false, text: "Am corectat.", final: true } },
    ]);
    expect((await site.ledger()).at(-1)).toMatchObject({
      kind: "outcome",
      operatorMinutes: 10,
      savedMinutes: 0,
    });
    expect(await site.cli(["reject", "m-1", "--by", "another"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("operator already approved"),
    });
    await site.expectBalanced();
  });

  // An empty budget stops work that it does not pay for, as reported in https://github.com/BerriAI/litellm/issues/14004
  test("reaches a person with no brief, and no wait for the night, when the expensive budget is empty", async () => {
    const site = await openSite({
      script: routeTo("person"),
      config: { budgets: { expensive: { day: "0 USD" } } },
    });
    await site.run();
    await site.push(messageEvent("m-1"));
    await site.reaches("m-1", "waiting");

    expect((await site.inbox())[0].draft).toBeUndefined();
    expect(site.calls("claude")).toEqual([]);
    expect(await site.decide("m-1", { text: "Da." })).toMatchObject({ ok: true });
    await site.reaches("m-1", "done");
  });

  test("about smoke gets its advice and its alert with both providers down and every budget at zero", async () => {
    const site = await openSite({
      script: ({ provider }) => ({ fault: provider === "jev" ? "no_credit" : "bad_key" }),
    });
    const funded = await site.run();
    await site.push(messageEvent("first"));
    await site.reaches("first", "waiting");
    expect(await site.sql`select name, closed_for from worthit.providers order by name`).toEqual([
      { name: "claude", closedFor: "bad_key" },
      { name: "jev", closedFor: "no_credit" },
    ]);
    await funded.stop();
    const asked = site.simulator.requests.length;

    const zero = { day: "0 USD" };
    await site.run(undefined, {
      changes: { budgets: { fast: zero, expensive: zero, nightly: zero, total: zero, subject: zero } },
    });
    await site.push(messageEvent("ordinary"), messageEvent("smoke", "Iese fum din invertor!"));
    expect(await site.rests(3)).toEqual({ waiting: 3 });

    expect(await site.outcomes("smoke")).toMatchObject([
      { type: "case.replied", data: { text: expect.stringContaining("112") } },
      { type: "alert.raised", data: { code: "danger" } },
      { type: "case.waiting" },
    ]);
    expect((await site.inbox()).map(({ id }) => id)).toEqual(["smoke", "first", "ordinary"]);
    expect(site.simulator.requests).toHaveLength(asked);
  });

  test("is triaged by Claude while Jev has no credit, and then never takes the template", async () => {
    const site = await openSite({
      script: ({ provider }) => (provider === "jev" ? { fault: "no_credit" } : undefined),
    });
    await site.run();
    await site.push(messageEvent("m-1"));

    const view = await site.reaches("m-1", "done");
    expect(view.steps.find(({ name }) => name === "triage").result).toMatchObject({
      calibrated: false,
      answers: { intent: { choice: TRIAGE.template.intent.choice } },
    });
    expect(view.route).toBe("model");
    expect(await site.alerts()).toMatchObject([
      { code: "provider_closed", message: expect.stringContaining("out of credit") },
    ]);
    await site.expectBalanced();
  });

  // A NUL in the text loses the cost, as reported in https://github.com/BerriAI/litellm/issues/21290
  test("keeps its case and its cost with a NUL and a lone surrogate in the event and in the reply", async () => {
    const odd = "a\u0000b\ud800";
    const site = await openSite({
      script: routeTo("model", () => ({ json: { status: "answered", reply: odd } })),
    });
    await site.run();
    await site.push(messageEvent(odd, `Întrebare ${odd}`));

    const view = await site.reaches(odd, "done");
    expect(view).toMatchObject({ id: odd, subject: `member-${odd}`, data: { text: `Întrebare ${odd}` } });
    expect((await site.outcomes(odd))[0].data.text).toBe(view.reply);
    expect(view.reply).toContain("a\u0000b");
    expect(await site.ledger({ eventId: odd })).toHaveLength(3);
    await site.expectBalanced();
  });
});
