import { retryCase } from "@worthit/cases";
import { defineFlow, z } from "@worthit/sdk";
import { describe, expect, test } from "vitest";
import { ask, askEvent } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";

describe("a job", () => {
  // A shared Redis evicts keys, as reported in https://github.com/taskforcesh/bullmq/issues/2737
  test("that is deleted while it waits is rebuilt from Postgres", async () => {
    const site = await openSite({ config: { flows: [ask], workerTimeout: "1s" } });
    const { expensive } = site.system.queues;
    await site.run(["ingest"]);
    await site.push(askEvent("a"));
    await until(async () => expect(await expensive.count()).toBe(1));
    await expensive.drain();

    await site.run(["expensive"]);
    await site.reaches("a", "done");
    await site.expectBalanced();
  });

  // Ordinary jobs pass an urgent one, as reported in https://github.com/taskforcesh/bullmq/issues/2387
  test("that is urgent passes a hundred ordinary ones, by whichever path it is enqueued", async () => {
    const started = [];
    let broken = true;
    const flow = defineFlow({
      type: "job",
      queue: "expensive",
      data: z.object({ urgency: z.number() }),
      urgency: ({ urgency }) => urgency,
      async run({ id }, { step }) {
        if (id === "decided") await step.human("decision", { title: "Go on?", minutes: 1 });
        // Two steps of one name are a fault at once, with no retries to wait for.
        if (id === "retried") for (const name of ["a", broken ? "a" : "b"]) await step.run(name, () => {});
        await step.run("start", () => void started.push(id));
      },
    });
    const fromFast = defineFlow({
      ...flow,
      type: "from-fast",
      queue: "fast",
      async run({ id }, { step }) {
        await step.claude("answer", { model: "answer", prompt: "Go on?", worth: { minutes: 60 } });
        await step.run("start", () => void started.push(id));
      },
    });
    const event = (id, urgency = 3, type = "job") => ({ id, type, data: { urgency } });
    const site = await openSite({ config: { flows: [flow, fromFast], workerTimeout: "1s" } });
    const { expensive } = site.system.queues;
    const queued = (count) => until(async () => expect(await expensive.count()).toBe(count));
    await site.run(["ingest", "fast"]);
    const first = await site.run(["expensive"]);
    await site.push(event("decided"), event("retried"));
    expect(await site.rests(2)).toEqual({ waiting: 2 });
    await first.stop();
    broken = false;

    await site.push(
      ...Array.from({ length: 100 }, (_, index) => event(`ordinary-${index}`, 0)),
      event("rebuilt"),
    );
    await queued(101);
    const [{ jobId }] = await site.sql`select job_id from worthit.cases where event_id = 'rebuilt'`;
    expect(await expensive.remove(jobId)).toBe(1);
    await site.push(event("ingested"), event("handed over", 3, "from-fast"));
    await site.decide("decided");
    await retryCase(site.system, "retried");
    await queued(105);

    await site.run(["expensive"], { concurrency: 1 });
    expect(await site.rests(105)).toEqual({ done: 105 });
    expect(started.slice(0, 5).sort()).toEqual(["decided", "handed over", "ingested", "rebuilt", "retried"]);
  });
});
