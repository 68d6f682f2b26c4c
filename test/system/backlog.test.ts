import { randomUUID } from "node:crypto";
import { claimCases, openIntake, wakeIfReady } from "@worthit/cases";
import { expect, test } from "vitest";
import { messageEvent } from "../support/messages.ts";
import { openSite } from "../support/site.ts";

const BURST = 600;

/** A burst of cases in one state, which has come since Postgres last looked and found every case done. */
async function afterBurst(state) {
  const site = await openSite();
  const intake = openIntake(site.system);
  const send = (name) =>
    Promise.all(Array.from({ length: BURST }, (_, nth) => intake({ event: messageEvent(`${name}-${nth}`) })));
  await site.sql`alter table worthit.cases set (autovacuum_enabled = false)`;
  await send("old");
  await site.sql`update worthit.cases set state = 'done', route = 'none', job_id = null, wake_at = null`;
  await site.sql`vacuum analyze worthit.cases`;
  await send("new");
  if (state === "sleeping")
    await site.sql`
      update worthit.cases set state = 'sleeping', awaits_children = true, job_id = null, wake_at = null
      where state = 'active'`;
  const some = await site.sql`select id as case_id, job_id from worthit.cases where state = ${state} limit 5`;
  return { db: site.system.db, some };
}

/** How many entries of the index of open cases the work reads. */
const entriesRead = (db, work) =>
  db.transaction(async (tx) => {
    const read = async () =>
      (await tx.sql`select pg_stat_get_xact_tuples_returned('worthit.cases_open'::regclass) as read`)[0].read;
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
  expect(read).toBeLessThan(BURST / 10);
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
  expect(read).toBeLessThan(BURST / 10);
});
