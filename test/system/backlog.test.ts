import { randomUUID } from "node:crypto";
import { cancelIn, claimCases, joinQueueLines, openIntake, wakeIfReady } from "@worthit/cases";
import { expect, test } from "vitest";
import { messageEvent } from "../support/messages.ts";
import { openSite } from "../support/site.ts";

const BURST = 600;

/** A burst of cases in one state, which has come since Postgres last looked and found every case done. */
async function afterBurst(state, config) {
  const site = await openSite({ config });
  const intake = openIntake(site.system);
  const send = (name) =>
    Promise.all(Array.from({ length: BURST }, (_, nth) => intake({ event: messageEvent(`${name}-${nth}`) })));
  await site.sql`alter table worthit.cases set (autovacuum_enabled = false)`;
  await send("old");
  await site.sql`update worthit.cases set state = 'done', route = 'none', job_id = null, wake_at = null, line_window = null, turn = null`;
  await site.sql`vacuum analyze worthit.cases`;
  await send("new");
  if (state === "sleeping")
    await site.sql`
      update worthit.cases set state = 'sleeping', awaits_children = true, job_id = null, wake_at = null
      where state = 'active'`;
  const some = await site.sql`select id as case_id, job_id from worthit.cases where state = ${state} limit 5`;
  return { ...site.system, some };
}

/** How many entries the work reads in the indexes of the cases. */
const entriesRead = (db, work) =>
  db.transaction(async (tx) => {
    const read = async () =>
      (
        await tx.sql`select sum(pg_stat_get_xact_tuples_returned(indexrelid))::int as read from pg_index where indrelid = 'worthit.cases'::regclass`
      )[0].read;
    const before = await read();
    await work(tx);
    return (await read()) - before;
  }, "once");

test("claiming a few cases does not read the whole backlog, whatever the statistics say", async () => {
  const { db, some } = await afterBurst("active");
  const read = await entriesRead(db, async ({ sql }) => {
    const claimed = await claimCases(sql, some, { policyId: "p", workerId: randomUUID() });
    expect(claimed.filter(Boolean)).toHaveLength(some.length);
  });
  expect(read).toBeLessThan(BURST / 4);
});

test("waking a few cases does not read all that sleep", async () => {
  const { db, some } = await afterBurst("sleeping");
  const read = await entriesRead(db, async (tx) => {
    await wakeIfReady(
      tx,
      some.map(({ caseRowId }) => caseRowId),
    );
    expect(tx.jobs).toHaveLength(some.length);
  });
  expect(read).toBeLessThan(BURST / 4);
});

test("with tenants, neither does taking turns or joining the line", async () => {
  const { db, rules, some } = await afterBurst("active", { tenants: { default: {} } });
  const read = await entriesRead(db, async (tx) => {
    const claimed = await claimCases(tx.sql, some, {
      policyId: "p",
      workerId: randomUUID(),
      inTurnOn: "fast",
    });
    const jobs = claimed.map(({ row }) => ({ caseRowId: row.id, delayMs: 0, urgency: 0 }));
    await joinQueueLines({ sql: tx.sql, jobs }, rules);
    expect(jobs.filter(({ inLine }) => inLine)).toHaveLength(some.length);
  });
  expect(read).toBeLessThan(BURST / 4);
});

test("nor does cancelling", async () => {
  const { db, some } = await afterBurst("active");
  const ids = some.map(({ caseRowId }) => caseRowId);
  const read = await entriesRead(db, async (tx) =>
    expect(await cancelIn(tx, ids, { by: "ana" })).toHaveLength(ids.length),
  );
  expect(read).toBeLessThan(BURST / 4);
});
