import { defineFlow, z } from "@worthit/sdk";
import { describe, expect, test } from "vitest";
import { openSite, until } from "../support/site.ts";

async function waitingRefund({ asks = 1 } = {}) {
  const done = [];
  const refund = defineFlow({
    type: "refund",
    data: z.unknown(),
    async run(_, { step }) {
      await step.run("quote", () => void done.push("quote"));
      for (let ask = 1; ask <= asks; ask += 1) {
        const proposal = { amount: "-12.50", currency: "RON" };
        const decision = await step.human(`ask-${ask}`, {
          title: "Refund?",
          proposal,
          minutes: 2,
          byHandMinutes: 10,
          avoids: true,
        });
        await step.run(
          `confirm-${ask}`,
          () => void done.push(decision.approved ? decision.proposal.amount : "rejected"),
        );
      }
    },
  });
  const site = await openSite({ config: { flows: [refund] } });
  const workers = await site.run();
  await site.push({ id: "r", type: "refund" });
  await site.reaches("r", "waiting");
  return { site, workers, done };
}

describe("a decision", () => {
  // Two resumes both run what follows, as reported in https://github.com/mastra-ai/mastra/issues/20443
  test("wins once among several at once, across a restart, and nothing before it runs again", async () => {
    const { site, workers, done } = await waitingRefund();
    await workers.stop();
    const verbs = ["approve", "approve", "reject"];
    const results = await Promise.all(
      verbs.map((verb, index) => site.cli([verb, "r", "--by", `operator ${index}`])),
    );
    const winner = results.findIndex(({ code }) => code === 0);
    for (const loser of results.toSpliced(winner, 1)) {
      expect(loser).toMatchObject({ code: 1, stderr: expect.stringContaining(`operator ${winner} already`) });
    }

    await site.run();
    await site.reaches("r", "done");
    expect(done).toEqual(["quote", verbs[winner] === "approve" ? "-12.50" : "rejected"]);
    expect((await site.outcomes("r")).filter(({ data }) => data.by)).toHaveLength(1);
    await site.expectBalanced();
  });

  // A job with a used id is dropped, as reported in https://github.com/taskforcesh/bullmq/issues/1337
  test("records who, when, the edit and the real minutes", async () => {
    const { site, done } = await waitingRefund();
    expect(await site.decide("r", { amount: "10" })).toMatchObject({
      code: "invalid",
      message: expect.stringContaining("other way"),
    });
    await site.decide("r", { amount: "-10", minutes: 3 });
    await site.reaches("r", "done");

    expect(done).toEqual(["quote", "-10"]);
    expect((await site.outcomes("r"))[1]).toMatchObject({
      type: "case.approved",
      data: {
        by: "operator",
        at: expect.any(String),
        edited: true,
        proposal: { amount: "-10", currency: "RON" },
      },
    });
    expect(await site.ledger()).toMatchObject([
      { operatorMinutes: 3, measured: true, savedMinutes: 7, avoided: "10" },
    ]);
  });

  test("must be about what waits now, and about what was shown", async () => {
    const { site } = await waitingRefund({ asks: 2 });
    const [{ shown }] = await site.inbox();
    expect(await site.decide("r", { shown: "something else" })).toMatchObject({ code: "conflict" });
    expect(await site.decide("r", { shown })).toMatchObject({ ok: true });
    await until(async () => expect(await site.inbox()).toMatchObject([{ step: "ask-2" }]));

    expect(await site.decide("r")).toMatchObject({
      code: "invalid",
      message: expect.stringContaining('"ask-2"'),
    });
    expect(await site.decide("r", { step: "ask-1" })).toMatchObject({ code: "conflict" });
    expect(await site.decide("nobody")).toMatchObject({ code: "not_found" });
    expect(await site.decide("r", { step: "ask-2", approved: false })).toMatchObject({ ok: true });
    expect((await site.ledger()).map(({ avoided }) => avoided)).toEqual(["12.5", "0"]);
  });

  test("that nobody makes raises one alert at the deadline, and is never made by default", async () => {
    const { site, done } = await waitingRefund();
    await site.setClock(new Date(Date.now() + 49 * 3_600_000));
    await until(async () =>
      expect(await site.alerts()).toMatchObject([{ code: "deadline", caseId: "r", seq: 2 }]),
    );
    expect(await site.case("r")).toMatchObject({ state: "waiting" });
    expect(done).toEqual(["quote"]);

    await site.decide("r");
    await site.reaches("r", "done");
    expect(await site.alerts()).toHaveLength(1);
    await site.expectBalanced();
  });
});
