import { defineFlow, z } from "@worthit/sdk";
import { openMonitor } from "@worthit/telemetry";
import { prepareWorker } from "@worthit/worker";
import { expect, onTestFinished } from "vitest";
import { ask, askEvent, caseOf, latch } from "./flows.ts";
import { messageEvent } from "./messages.ts";
import { jsonLines } from "./processes.ts";
import { openSite, until } from "./site.ts";

/** Each sample's value, by its name and labels as they are written. */
export const samplesIn = (text) =>
  Object.fromEntries(
    [...text.matchAll(/^([a-z].*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );

export const monitorUrlOf = (role) =>
  until(() => jsonLines(role.output.stderr).find(({ msg }) => msg === "Serving health and metrics").url);

const review = defineFlow({
  type: "review",
  queue: "expensive",
  data: z.object({}),
  run: (_event, { step }) => step.human("ask", { title: "Look at this", minutes: 1 }),
});

/**
 * A watched expensive worker after a night, with a case in every state. Three are runnable: one in a call, and two
 * on the fast queue, which has no worker.
 */
export async function openBusySite(config = {}) {
  const slow = latch();
  const site = await openSite({
    config: { flows: [ask, review, "message"], budgets: { expensive: { day: "0.5 USD" } }, ...config },
    script: (call) => ({ running: slow.opened, refused: { refuse: "cyber" } })[caseOf(call)],
  });
  const { system } = site;
  const monitor = await openMonitor({ host: "127.0.0.1", port: 0 }, system.log);
  monitor.watch(system);
  const worker = await prepareWorker("expensive", system.config, site.env)(system);
  onTestFinished(async () => {
    slow.open();
    await Promise.all([worker.stop(), monitor.stop()]);
  });
  const others = await site.run(["ingest", "nightly"]);

  await site.push(askEvent("done"), askEvent("refused"), askEvent("batched", {}, { defer: true }));
  await site.push({ id: "waiting", type: "review", subject: "member-17", data: {} });
  await site.rests(4);
  await site.night();

  const dear = { model: "agent", maxTokens: 25_000, minutes: 600 };
  await site.push(
    askEvent("asked", {}, { defer: true }),
    askEvent("too-dear", { ...dear, maxTokens: 60_000 }),
  );
  await site.rests(6);
  await site.push(askEvent("running", dear));
  await until(() => expect(site.simulator.requests.map(caseOf)).toContain("running"));
  const parks = async (id, data, on) => {
    await site.push(askEvent(id, data));
    await until(async () =>
      expect(await site.sql`select parked_on from worthit.cases where event_id = ${id}`).toEqual([
        { parkedOn: on },
      ]),
    );
  };
  await parks("in-line", dear, "budget");
  await site.sql`update worthit.providers set closed_for = 'paused' where name = 'claude'`;
  await parks("paused", {}, "claude");

  await site.push(messageEvent("m-1"), messageEvent("m-2"), messageEvent("later"));
  await site.reaches("later", "active");
  await others.stop();
  await site.sql`update worthit.cases set wake_at = wake_at + interval '1 hour' where event_id = 'later'`;

  return { site, scrape: async () => (await fetch(`${monitor.url}/metrics`)).text() };
}
