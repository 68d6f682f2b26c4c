import { fastWorkerRate, median, onRig } from "./rig/rig.ts";

const RUN = { cases: 10_000, concurrency: 250 };

/** A million settled calls, each with its hold and its ledger row. Their cases' ids are above any that the run uses. */
async function fill(sql) {
  await sql.begin(async (sql) => {
    for (let from = 0; from < 1_000_000; from += 100_000) {
      await sql`
        with held as (
          insert into worthit.holds
            (id, case_id, step, queue, model, day, windows, amount_usd, expected_usd, usd_rate, worker_id, state, closed_at)
          select gen_random_uuid(), 1000000 + n, 'triage', 'fast', 'jev-latest', current_date - 1 - n % 365, '{}',
                 0.0001, 0.00002, 4.6, gen_random_uuid(), 'settled', now()
          from generate_series(${from}::int + 1, ${from}::int + 100000) n returning *
        )
        insert into worthit.ledger (day, kind, case_id, step, queue, hold_id, model, input_tokens, cost_usd, usd_rate)
        select day, 'call', case_id, step, queue, id, model, 410, 0.00001722, usd_rate from held`;
    }
  });
  await sql`vacuum analyze worthit.holds, worthit.ledger`;
  await sql`checkpoint`;
}

/** A fast worker's speed with a million ledger rows, against none, taking turns. */
export function benchHistory() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const rates = { empty: [], million: [] };
    for (let round = 0; round < 3; round += 1) {
      rates.empty.push((await fastWorkerRate(rig, stub, RUN)).perSecond);
      rates.million.push((await fastWorkerRate(rig, stub, { ...RUN, prepare: fill })).perSecond);
    }
    const [empty, million] = [median(rates.empty), median(rates.million)].map(Math.round);
    return { empty, million, ratio: +(million / empty).toFixed(2) };
  });
}
