import { audit } from "@worthit/cases";
import { closeHolds, correctCharge, toPico } from "@worthit/ledger";
import { describe, expect, test } from "vitest";
import { ask, askEvent, latch } from "../support/flows.ts";
import { openSite, sumOf, until } from "../support/site.ts";

const failing = async (site) =>
  (await audit(site.system.db.read)).filter(({ faults }) => faults > 0).map(({ code }) => code);

const correct = (site, holdId, usd) =>
  site.system.db.transaction(({ sql }) => correctCharge(sql, { holdId, cost: toPico(usd), by: "operator" }));

describe("a correcting row", () => {
  // A price in the wrong unit blocks all work, as reported in https://github.com/BerriAI/litellm/issues/20615
  test("undoes a wrong charge that had emptied a budget, and the audit passes again", async () => {
    const site = await openSite({
      config: { flows: [ask], budgets: { expensive: { day: "0.005 USD" } } },
      script: () => ({ text: "x", usage: { inputTokens: 90_000, outputTokens: 1000 } }),
    });
    await site.run(["ingest", "expensive"]);
    await site.push(askEvent("wrong", {}, { subject: "member" }));
    await site.reaches("wrong", "done");
    await site.push(askEvent("blocked"));
    await site.reaches("blocked", "deferred");
    expect(await failing(site)).toEqual(["within_limits", "within_holds"]);

    const [charge] = await site.ledger();
    expect(
      await site.json("ledger", "correct", charge.holdId, "--cost-usd", "0.0004", "--by", "operator"),
    ).toEqual([
      { holdId: charge.holdId, wasUsd: "0.0095", costUsd: "0.0004", by: "operator", simulated: true },
    ]);
    await correct(site, charge.holdId, "0.0004");
    const { day, model, usdRate } = charge;
    expect(await site.ledger()).toMatchObject([
      charge,
      { kind: "outcome" },
      { kind: "correction", costUsd: "-0.0091", requestId: "operator:operator", day, model, usdRate },
    ]);
    expect(await failing(site)).toEqual([]);
    expect(await site.sql`select from worthit.windows where warned`).toHaveLength(0);

    site.simulator.script();
    await site.push(askEvent("after"));
    await site.reaches("after", "done");
  });

  test("waits for a call to end, counts once in a race, and is not undone by a late answer", async () => {
    const answer = latch();
    const site = await openSite({ config: { flows: [ask] }, script: () => answer.opened });
    await site.run(["ingest", "expensive"]);
    await site.push(askEvent("a"));
    await until(() => expect(site.simulator.requests).toHaveLength(1));
    const [{ holdId }] = site.simulator.requests;
    expect(await correct(site, holdId, "0")).toEqual({ ok: false, why: "open" });
    expect(await correct(site, crypto.randomUUID(), "0")).toEqual({ ok: false, why: "unknown" });

    await site.system.db.transaction(({ sql }) => closeHolds(sql, [{ holdId, bill: { kind: "unknown" } }]));
    await Promise.all([1, 2, 3].map(() => correct(site, holdId, "0.00001")));
    answer.open();
    await site.reaches("a", "done");

    const rows = await site.ledger();
    expect(rows.map(({ kind }) => kind)).toEqual(["presumed", "correction", "outcome"]);
    expect(sumOf(rows)).toBe("0.00001");
    expect(await failing(site)).toEqual([]);
  });
});
