import {
  beginNight,
  erasePersonalData,
  findPersonalData,
  openIntake,
  requeueCases,
  retryCase,
} from "@worthit/cases";
import { defineFlow, z } from "@worthit/sdk";
import { expect } from "vitest";
import { OTHER_IBAN, settings, ubl } from "../../packages/energy/test/invoice/support.ts";
import { bookingEvent } from "../support/bookings.ts";
import { latch } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { until } from "../support/site.ts";

const FLOWS = ["message", "discrepancy", "invoice", "booking"];
const TRIAGED = FLOWS.slice(0, 3);

export const CONFIG = { flows: FLOWS, settings };

const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
const period = { start: "2026-09-01", end: "2026-09-01" };

/** Each needs Claude, and says in its id what it is there for. */
const DATA = {
  message: (id) => messageEvent(id, `Cum se împarte energia între membri? (${id})`).data,
  discrepancy: (id) => ({
    meter: id,
    pricePerKwh: "1",
    distributor: { importKwh: 50, period },
    gateway: { importKwh: 10, period },
  }),
  invoice: (id) => ({ xml: ubl({ number: id, issued: inDays(0), due: inDays(30), ibans: [OTHER_IBAN] }) }),
  booking: (id) => bookingEvent(id).data,
};

/** A message or a booking whose id says "waiting" gets an answer that a person must take over. */
export function script(call) {
  const body = JSON.stringify(call.body);
  const isMessage = /from_statement|members' desk/.test(body);
  if (isMessage) return routeTo(body.includes("waiting") ? "person" : "model")(call);
  if (call.provider === "jev")
    return {
      answers: body.includes("unusual") ? { category: "energy", unusual: 0.02 } : { correction: 0.8 },
    };
  return body.includes("booking-waiting") ? { text: "No tool is called." } : undefined;
}

const setClaude = (site, closedFor) =>
  site.sql`update worthit.providers set closed_for = ${closedFor} where name = 'claude'`;

const STANDING = {
  done: { state: "done", erasedAt: null },
  waiting: { state: "waiting", fault: null },
  faulted: { state: "waiting", fault: expect.any(String) },
  batched: { state: "deferred" },
  deferred: { state: "deferred", waitingFor: "budget" },
  nightly: { state: "active", queue: "nightly" },
  parked: { state: "active", waitingFor: "claude" },
  expensive: { state: "active", queue: "expensive", waitingFor: null },
  calling: { state: "active", queue: "fast" },
  queued: { state: "active", costUsd: "0" },
};

/** Each case named "FLOW-STANDING" stands as its name says, and each flow has an erased case. */
export async function expectEveryState(site) {
  const cases = await site.cases();
  for (const [standing, expected] of Object.entries(STANDING)) {
    const own = cases.filter(({ id }) => id.endsWith(`-${standing}`));
    expect(own.length, standing).toBeGreaterThanOrEqual(TRIAGED.length);
    expect(own, standing).toMatchObject(own.map(() => expected));
  }
  expect(cases.flatMap(({ erasedAt, type }) => (erasedAt ? type : [])).sort()).toEqual(FLOWS.toSorted());
  const open =
    await site.sql`select queue, count(*) from worthit.holds where state = 'open' group by 1 order by 1`;
  expect(open).toEqual([
    { queue: "fast", count: TRIAGED.length },
    { queue: "nightly", count: TRIAGED.length },
  ]);
}

/** Leaves every built-in flow in every state that it can be in. The batch ends when the result is called. */
export async function leaveWorkInEveryState(site) {
  const intake = openIntake(site.system);
  const send = (standing, types = FLOWS, subject = undefined) =>
    Promise.all(
      types.map(async (type) => {
        const id = `${type}-${standing}`;
        const event = { id, type, subject: subject ?? `of-${id}`, data: DATA[type](id) };
        expect(await intake({ event })).toMatchObject({ status: "accepted" });
        return id;
      }),
    );
  const reach = (ids, expected) =>
    until(async () => expect(await site.cases({ eventIds: ids })).toMatchObject(ids.map(() => expected)));
  async function stage(roles, changes, work) {
    const running = await site.run(roles, { changes });
    await work();
    await running.stop();
  }
  const daytime = ["fast", "expensive"];
  const noMoney = { budgets: { expensive: { day: "0 USD" } } };

  site.simulator.script(script);
  await stage(daytime, {}, async () => {
    await intake({ body: "not an event" });
    await intake({ event: messageEvent("message-danger", "Iese fum din invertor!") });
    const done = await send("done");
    await reach(await send("waiting"), STANDING.waiting);
    await send("forgotten", FLOWS, "forgotten");
    await site.rests(13);
    for (const { id } of await site.cases({ eventIds: done, state: "waiting" })) await site.decide(id);
    await reach(done, STANDING.done);
    await erasePersonalData(site.system, await findPersonalData(site.system, "forgotten"));
  });

  const refusing = FLOWS.map((type) => defineFlow({ type, data: z.never(), run: async () => {} }));
  await stage(daytime, { flows: refusing }, async () => reach(await send("faulted"), STANDING.faulted));

  // A booking's turns never go in a batch, and it has no triage.
  const batch = latch();
  site.simulator.script(async (call) => {
    if (call.kind === "batch_item") await batch.opened;
    return script(call);
  });
  await stage([...daytime, "nightly"], noMoney, async () => {
    await reach(await send("batched", TRIAGED), STANDING.deferred);
    await beginNight(site.system);
    await until(async () =>
      expect(await site.sql`select from worthit.batches where state = 'running'`).toHaveLength(1),
    );
  });

  await stage(daytime, noMoney, async () =>
    reach([...(await send("deferred")), ...(await send("nightly"))], STANDING.deferred),
  );
  // As the night does with a step that cannot go in a batch.
  const forTheNight = await site.sql`select id as case_id from worthit.cases where event_id like '%-nightly'`;
  await site.system.db.transaction((tx) => requeueCases(tx, forTheNight));

  await setClaude(site, "paused");
  await stage(daytime, {}, async () => reach(await send("parked"), STANDING.parked));
  await stage(["fast"], {}, async () => reach(await send("expensive"), STANDING.expensive));

  // These calls never end, and take all of the worker's slots, so that the last events stay on the queue.
  let calling = 0;
  site.simulator.script(() => ++calling && latch().opened);
  await site.run(["fast"], { concurrency: TRIAGED.length, changes: { jev: { timeout: "10m" } } });
  await send("calling", TRIAGED);
  await until(() => expect(calling).toBe(TRIAGED.length));
  await send("queued");
  await site.outcomes();
  await expectEveryState(site);

  site.simulator.script(script);
  return batch.open;
}

/** Does an operator's part until every case is done. No case may get a fault or lose a finished step on the way. */
export async function finishAllWork(site, options) {
  const finishedSteps = () =>
    site.sql`select concat_ws(' ', case_id, name, result) as step from worthit.steps where result is not null`;
  const before = await finishedSteps();
  await setClaude(site, null);
  for (const { id, fault } of await site.inbox()) if (fault) await retryCase(site.system, id);
  await site.run(undefined, options);

  const faults = new Map();
  await until(async () => {
    for (const { id, step, fault } of await site.inbox()) {
      if (fault) faults.set(id, fault);
      else await site.decide(id, { step });
    }
    const open = (await site.cases()).filter(({ id, state }) => state !== "done" && !faults.has(id));
    if (open.length > 0 && open.every(({ state }) => state === "deferred")) await site.night();
    expect(open.map(({ id, state }) => `${id} is ${state}`)).toEqual([]);
  });
  expect(Object.fromEntries(faults)).toEqual({});
  expect(await finishedSteps()).toEqual(expect.arrayContaining(before));

  const unerased = (await site.cases()).flatMap(({ id, erasedAt }) => (erasedAt ? [] : id));
  const ended = (await site.outcomes()).flatMap(({ data }) =>
    data.final && !data.erased ? data.caseId : [],
  );
  expect(ended.sort()).toEqual(unerased.sort());
  await site.expectBalanced({ exact: false });
}
