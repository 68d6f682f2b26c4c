import { expect, test } from "vitest";
import { bookingEvent, CALLS, expectOneBooking, storedBookings } from "../support/bookings.ts";
import { openSite, until } from "../support/site.ts";

const config = { flows: ["booking"], workerTimeout: "3s", budgets: { expensive: { day: "50 USD" } } };

/**
 * Starts a worker process and one booking for each of these calls. Each stands at its own call, with the
 * request at the simulator, until `answer`. So one kill meets as many boundaries as there are bookings.
 */
async function bookingsAt(calls) {
  const site = await openSite({ config });
  const arrived = new Set();
  let answer = () => {};
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  site.simulator.script(async ({ holdId }) => {
    const [{ id, step }] = await site.sql`
      select c.event_id as id, h.step from worthit.holds h join worthit.cases c on c.id = h.case_id
      where h.id = ${holdId}`;
    if (id !== step) return;
    arrived.add(id);
    await answered;
  });
  const [worker] = await Promise.all([site.spawn(["worker", "expensive"]), site.run(["ingest"])]);
  await site.push(...calls.map((call) => bookingEvent(call)));
  await until(() => expect(arrived.size).toBe(calls.length));
  return { site, worker, answer };
}

/** Makes Postgres answer "busy" to some inserts, which a worker then repeats until it is killed. */
async function stall(site, table, condition = "true") {
  await site.sql.unsafe(`
    create sequence public.stalls;
    create function public.stall() returns trigger language plpgsql as $$
      begin perform nextval('public.stalls'); raise serialization_failure; end $$;
    create trigger stall before insert on worthit.${table}
      for each row when (${condition}) execute function public.stall()`);
  return {
    // A sequence outlives the rollback.
    reached: () =>
      until(async () => expect(await site.sql`select from public.stalls where is_called`).toHaveLength(1)),
    end: () => site.sql.unsafe(`drop trigger stall on worthit.${table}`),
  };
}

/** The bookings whose own call has its answer in the journal. */
const journalled = (site) => site.sql`
  select from worthit.steps s join worthit.cases c on c.id = s.case_id
  where s.name = c.event_id and s.result is not null`;

/** Each booking is made once. Only a call whose answer died with the worker is presumed, and made again. */
async function expectRecovery(site, ids, { answerLost }) {
  await site.spawn(["worker", "expensive"]);
  for (const id of ids) {
    await expectOneBooking(site, id);
    await until(async () => {
      const rows = (await site.ledger()).filter(({ caseId }) => caseId === id);
      const stepsOf = (kind) => rows.filter((row) => row.kind === kind).map(({ step }) => step);
      expect(stepsOf("call"), id).toEqual(CALLS);
      expect(stepsOf("presumed"), id).toEqual(answerLost ? [id] : []);
    });
  }
  expect((await storedBookings(site)).map(({ booking_id }) => booking_id)).toEqual(ids.map((_, n) => n + 1));
  expect(site.calls("claude")).toHaveLength(ids.length * (CALLS.length + (answerLost ? 1 : 0)));
  await site.expectBalanced({ exact: !answerLost });
}

test("a kill before the answer to each of the seven calls", async () => {
  const { site, worker, answer } = await bookingsAt(CALLS);
  await worker.signal("SIGKILL");
  answer();
  await expectRecovery(site, CALLS, { answerLost: true });
});

test("a kill after each answer, before it is settled", async () => {
  const { site, worker, answer } = await bookingsAt(CALLS);
  const billed = site.calls("claude").length;
  const settling = await stall(site, "ledger");
  answer();
  await settling.reached();
  await until(() => expect(site.calls("claude")).toHaveLength(billed + CALLS.length));
  await worker.signal("SIGKILL");
  expect(await journalled(site)).toHaveLength(0);
  await settling.end();
  await expectRecovery(site, CALLS, { answerLost: true });
});

test("a kill after each answer, while the tool run, trace or reply that shares its commit is refused", async () => {
  const { site, worker, answer } = await bookingsAt(CALLS);
  const billed = site.calls("claude").length;
  const saving = await stall(site, "steps", "new.kind <> 'claude'");
  answer();
  await saving.reached();
  await until(() => expect(site.calls("claude")).toHaveLength(billed + CALLS.length));
  await worker.signal("SIGKILL");
  expect(await storedBookings(site)).toHaveLength(2);
  await saving.end();
  await expectRecovery(site, CALLS, { answerLost: true });
});

test("a kill after the room is booked, before that is journalled", async () => {
  const ids = ["booking/confirm/turn-1"];
  const { site, worker, answer } = await bookingsAt(ids);
  const saving = await stall(site, "steps", "new.kind = 'run' and new.result is not null");
  answer();
  await saving.reached();
  await worker.signal("SIGKILL");
  expect(await storedBookings(site)).toHaveLength(1);
  expect((await site.case(ids[0])).steps.at(-1)).toMatchObject({ kind: "run", result: null });
  await saving.end();
  await expectRecovery(site, ids, { answerLost: false });
});

test("a kill before the hold for each call, and the tool run or weighing that is journalled with it", async () => {
  const earlier = CALLS.slice(0, -1);
  const { site, worker, answer } = await bookingsAt(earlier);
  const holding = await stall(site, "holds");
  answer();
  await site.push(bookingEvent("just weighed"));
  const ids = [...earlier, "just weighed"];
  await holding.reached();
  await until(async () => {
    const views = await Promise.all(ids.map(site.case));
    const lastKinds = views.map((view) => view?.steps.at(-1)?.kind);
    expect(lastKinds).toEqual(["run", "note", "run", "note", "run", "note", undefined]);
    expect(await storedBookings(site)).toHaveLength(2);
  });
  await worker.signal("SIGKILL");
  await holding.end();
  await expectRecovery(site, ids, { answerLost: false });
});

test("a kill inside book_room, when it has a number and no booking yet", async () => {
  const ids = ["booking/confirm/turn-1"];
  const { site, worker, answer } = await bookingsAt(ids);
  const storing = await stall(site, "records", "new.key like 'booking:%'");
  answer();
  await storing.reached();
  await worker.signal("SIGKILL");
  expect(await storedBookings(site)).toEqual([]);
  await storing.end();
  await expectRecovery(site, ids, { answerLost: false });
});
