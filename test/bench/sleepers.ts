import { setTimeout as sleep } from "node:timers/promises";
import { idlePercent } from "./neighbours.ts";
import { fastWorkerRate, jevAt, median, onRig, waitFor } from "./rig/rig.ts";

const SLEEPERS = 1_000_000;
const RUN = { cases: 10_000, concurrency: 250 };
const SIGNALS = 500;
const CHILDREN = 10_000;

/** Cases that wait for a signal, as a worker leaves them. */
async function fill(sql) {
  for (let from = 0; from < SLEEPERS; from += 100_000) {
    await sql`
      with opened as (
        insert into worthit.cases
          (event_id, type, data, fingerprint, defer_asked, first_queue, deadline_at, urgency, state, due_at, awaited_signal)
        select 'asleep-' || n, 'listen', '{}', '', false, 'fast', now() + interval '2 days', 0, 'sleeping',
               now() + interval '1 day' + n * interval '1 s', 'go'
        from generate_series(${from}::int + 1, ${from}::int + 100000) n returning id, due_at
      )
      insert into worthit.steps (case_id, name, fingerprint, kind, position, started_at, detail)
      select id, 'go', '', 'waitFor', 0, now(), json_build_object('signal', 'go', 'until', due_at) from opened`;
  }
  await sql`vacuum analyze worthit.cases, worthit.steps`;
  await sql`checkpoint`;
}

/** What a million sleeping cases cost the rest, how soon a signal wakes one, and how long 10,000 children take. */
export function benchSleepers() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const rates = { none: [], million: [] };
    for (let round = 0; round < 2; round += 1) {
      rates.none.push(Math.round((await fastWorkerRate(rig, stub, RUN)).perSecond));
      rates.million.push(Math.round((await fastWorkerRate(rig, stub, { ...RUN, prepare: fill })).perSecond));
    }

    const site = await rig.worthit(jevAt(stub));
    const { db, redis, keys } = site.system;
    await fill(db.sql);
    const worker = await site.start("worker", "fast");
    const percentOfCore = await idlePercent(db.sql, worker);

    await site.start("ingest");
    const reader = redis.duplicate({ enableOfflineQueue: true });
    const times = [];
    for (let nth = 1, cursor = "0"; nth <= SIGNALS; nth += 1) {
      const signal = {
        id: `s-${nth}`,
        type: "worthit.signal",
        data: { caseId: `asleep-${nth * 1999}`, name: "go" },
      };
      const startedAt = performance.now();
      await redis.xadd(keys.events, "*", "event", JSON.stringify(signal));
      [[, [[cursor]]]] = await reader.xread("COUNT", 1, "BLOCK", 9000, "STREAMS", keys.outcomes, cursor);
      times.push(performance.now() - startedAt);
      await sleep(5);
    }
    reader.disconnect();

    const startedAt = performance.now();
    await site.preload(1, () => ({ id: "fan", type: "fan", data: { children: CHILDREN } }));
    await waitFor(
      async () => (await db.sql`select from worthit.cases where event_id = 'fan' and state = 'done'`).length,
    );
    const childrenSeconds = +((performance.now() - startedAt) / 1000).toFixed(1);
    await site.system.close();
    const p99 = times.toSorted((a, b) => a - b)[Math.floor(0.99 * SIGNALS)];
    return {
      ...rates,
      percentOfCore,
      wakeP50Ms: +median(times).toFixed(1),
      wakeP99Ms: +p99.toFixed(1),
      childrenSeconds,
    };
  });
}
