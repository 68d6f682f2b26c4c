import { openSystem, today } from "@worthit/cases";
import { addOperator, issue, startConsole } from "@worthit/console";
import { resolveConfig } from "@worthit/sdk/config";
import { startServices } from "@worthit/services";
import { createLog } from "@worthit/telemetry";

const RUNS = 15;

/**
 * How long the console's inbox and overview take over HTTP, as the median and the slowest of 15 requests. The
 * made-up cases have three ledger rows each and are spread evenly over `days`; the latest `waiting` are undecided.
 */
export async function benchConsole({ ledgerRows = 1_000_000, days = 30, waiting = 2000 } = {}) {
  const undo = [];
  try {
    const services = await startServices({ announce: console.error });
    undo.push(services.stop);
    const system = await openSystem({ config: resolveConfig({}), log: createLog("warn"), ...services });
    undo.push(system.close);
    await fill(system, { cases: Math.ceil(ledgerRows / 3), days, waiting });

    const running = await startConsole(system, { host: "127.0.0.1", port: 0 });
    undo.push(running.stop);
    await addOperator(system, { name: "benchmark", role: "viewer" });
    const headers = { authorization: `Bearer ${await issue(system, "token", "benchmark")}` };
    const inbox = await timed(`${running.url}/api/inbox`, headers);
    const overview = await timed(`${running.url}/api/overview`, headers);

    const month = await timed(
      `${running.url}/api/overview?month=${(await today(system)).slice(0, 7)}`,
      headers,
    );
    const [{ count }] = await system.db.sql`select count(*) from worthit.ledger`;
    return {
      ledgerRows: count,
      casesToday: overview.answer.report.cases,
      waiting: inbox.answer.total,
      inboxMs: inbox.medianMs,
      inboxSlowestMs: inbox.slowestMs,
      overviewMs: overview.medianMs,
      overviewSlowestMs: overview.slowestMs,
      casesInMonth: month.answer.report.cases,
      monthMs: month.medianMs,
      monthSlowestMs: month.slowestMs,
      monthFirstMs: month.firstMs,
    };
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

async function timed(url, headers) {
  async function ask() {
    const start = performance.now();
    const response = await fetch(url, { headers });
    if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
    return { answer: await response.json(), ms: Math.round(performance.now() - start) };
  }
  const { answer, ms: firstMs } = await ask();
  const times = [];
  while (times.length < RUNS) times.push((await ask()).ms);
  times.sort((a, b) => a - b);
  return { answer, firstMs, medianMs: times[RUNS >> 1], slowestMs: times.at(-1) };
}

const CASES_A_STATEMENT = 25_000;

async function fill(system, { cases, days, waiting }) {
  const { sql } = system.db;
  const day = await today(system);
  const question = JSON.stringify({
    title: "A request for a correction",
    brief: "b".repeat(400),
    draft: "d".repeat(400),
    minutes: 10,
  });
  for (let first = 1; first <= cases; first += CASES_A_STATEMENT) {
    await sql`
      with made as (
        insert into worthit.cases (event_id, type, data, fingerprint, defer_asked, first_queue, received_at,
                                   deadline_at, urgency, state, route, waiting_step)
        select 'b-' || n, (array['message', 'discrepancy', 'invoice'])[n % 3 + 1],
               json_build_object('text', repeat('t', 200)), '', false, 'fast', at, at + interval '2 days', n % 4,
               case when waits then 'waiting' else 'done' end, case when waits then 'human' else 'model' end,
               case when waits then 'decision' end
        from generate_series(${first}::int, ${Math.min(first + CASES_A_STATEMENT - 1, cases)}::int) n, lateral (
          select n > ${cases - waiting}::int as waits,
                 worthit.now() - (${cases}::bigint - n) * ${days}::int / ${cases}::int * interval '1 day' as at
        ) facts
        returning id, received_at, waiting_step
      ), asked as (
        insert into worthit.steps (case_id, name, fingerprint, kind, position, started_at, detail)
        select id, waiting_step, '', 'human', 0, received_at, ${question}::text::json from made
        where waiting_step is not null
      )
      insert into worthit.ledger (at, day, kind, case_id, step, hold_id, model, cost_usd, usd_rate, saved_minutes,
                                  operator_per_hour)
      select received_at, (received_at at time zone ${system.rules.timeZone})::date, kind, id, step,
             case when kind = 'call' then gen_random_uuid() end, model, usd, 4.6, minutes, 50
      from made, (values ('call', 'triage', 'jev-latest', 0.00001722, 0), ('call', 'answer', 'claude-haiku-5-5', 0.0004, 0),
                         ('outcome', 'reply', null, 0, 6)) as rows(kind, step, model, usd, minutes)
      order by id`;
  }
  await sql`
    insert into worthit.windows (key, spent_usd)
    select 'total/' || day, sum(cost_usd) from worthit.ledger where day <= ${day} group by day`;
  await sql`vacuum analyze`;
}
