import { clientsFor, openIntake } from "@worthit/cases";
import { noul } from "@worthit/sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { openWorkerContext } from "../../apps/worker/src/context.ts";
import { runCase } from "../../apps/worker/src/run-case.ts";
import { flowOf, latch, ownEvent } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

const questions = { odd: noul("Is it odd?") };

/** Each run draws another number in a local task, which waits for `gate`. It then asks about its number, and replies with it. */
function drawingFlow(gate) {
  const draws = [];
  const flow = flowOf(async (_, { step }) => {
    const draw = async () => {
      const number = draws.push(0);
      await gate.opened;
      return number;
    };
    const number = await step.run("draw", draw, { local: true });
    await step.triage("triage", { state: `Number ${number}`, questions });
    await step.reply("reply", { text: `${number}` });
  });
  return { flow, draws };
}

async function expectOneRunCounted(site) {
  const { steps, reply } = await site.reaches("c", "done");
  expect(reply).toBe(`${steps[0].result.value}`);
  expect(site.simulator.requests.map(({ body }) => body.state)).toEqual([`Number ${reply}`]);
  expect(await site.outcomes("c")).toHaveLength(1);
  await site.expectBalanced();
}

describe("a case's first run", () => {
  test("commits its claim with its hold, and its settlement with its end", async () => {
    const answer = latch();
    const flow = flowOf(async (_, { step }) => {
      await step.triage("triage", { state: "Seven", questions });
      await step.reply("reply", { text: "Odd." });
    });
    const site = await openSite({ config: { flows: [flow] }, script: () => answer.opened.then(() => {}) });
    await site.run(["ingest", "fast"]);
    await site.push(ownEvent("c"));
    await until(() => expect(site.simulator.requests).toHaveLength(1));
    // A row's xmin is the transaction that last wrote it.
    expect(
      await site.sql`select c.xmin = h.xmin as together, c.worker_id = h.worker_id as claimed, policy_id is not null as has_policy
        from worthit.cases c, worthit.holds h`,
    ).toEqual([{ together: true, claimed: true, hasPolicy: true }]);

    answer.open();
    await site.reaches("c", "done");
    expect(
      await site.sql`select c.xmin = l.xmin as together from worthit.cases c, worthit.ledger l where kind = 'call'`,
    ).toEqual([{ together: true }]);
  });

  test("counts once if a Redis that has gone back in time gives its job to a second worker", async () => {
    const gate = latch();
    const { flow, draws } = drawingFlow(gate);
    const site = await openSite({ config: { flows: [flow] } });
    const { system } = site;
    await openIntake(system)({ event: ownEvent("c") });
    const [job] = await site.sql`select id as case_id, job_id from worthit.cases`;

    const clients = clientsFor("fast", system.config, site.env);
    onTestFinished(clients.close);
    const runs = [1, 2].map(() => {
      const options = { queue: "fast", concurrency: 1, slots: 1, clients };
      const worker = openWorkerContext(system, options, { moved() {}, joined() {} });
      return runCase(worker, { ...job, jobAttempts: 1, freeSlot() {} });
    });
    await until(() => expect(draws).toHaveLength(2));
    gate.open();
    await Promise.all(runs);
    await expectOneRunCounted(site);
  });

  test("is fenced out when its lost job is replaced, even on the same worker", async () => {
    const gate = latch();
    const { flow, draws } = drawingFlow(gate);
    const site = await openSite({ config: { flows: [flow] } });
    await site.run(["ingest", "fast"]);
    await site.push(ownEvent("c"));
    await until(() => expect(draws).toHaveLength(1));
    await site.system.queues.fast.obliterate({ force: true });
    await site.skip("5s");
    await until(() => expect(draws).toHaveLength(2));
    gate.open();
    await expectOneRunCounted(site);
  });
});
