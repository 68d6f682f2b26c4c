import type { ExpectedTokens } from "@worthit/flow";
import { dayOf } from "@worthit/flow";
import type { BudgetRules, Demand, Sql, TimedDemand } from "@worthit/ledger";
import {
  outlookOf,
  PACING_DAYS,
  paceBar,
  readWindows,
  recordset,
  slotOf,
  toUsd,
  windowsOf,
} from "@worthit/ledger";
import type postgres from "postgres";
import { nowIn, setTransactionLimits } from "../postgres/database.ts";

// What recent calls say about the next one: how many tokens it will take, and how much other work will want the day's money.

export interface StepOnModel {
  flow: string;
  step: string;
  model: string;
}

const RECENT_CALLS = { least: 10, most: 50 };

/** The tokens that each step's latest calls took. Input is their lower quartile, since a prompt that is larger raises it anyway. */
export async function learnedTokens(sql: postgres.Sql, steps: StepOnModel[]): Promise<ExpectedTokens[]> {
  const distinct = [...new Map(steps.map((step) => [JSON.stringify(step), step]))].map(([key, step]) => ({
    key,
    ...step,
  }));
  const [, rows] = await sql.batch([
    setTransactionLimits(sql, "once"),
    sql<({ key: string } & ExpectedTokens)[]>`
    select key, learned.* from json_to_recordset(${recordset(distinct)}::text::json) as r(key text, flow text, step text, model text), lateral (
      select percentile_disc(0.25) within group (order by input_tokens) as input_tokens, ceil(avg(output_tokens))::int as output_tokens
      from (
        select * from (
          select * from worthit.ledger l where kind = 'call' and queue <> 'fast' and l.step = r.step order by id desc limit 1000
        ) l
        where (select type from worthit.cases where id = l.case_id) = r.flow and (select model from worthit.holds where id = l.hold_id) = r.model
        limit ${RECENT_CALLS.most}
      ) recent having count(*) >= ${RECENT_CALLS.least}
    ) learned`,
  ]);
  const byKey = new Map(rows.map(({ key, ...tokens }) => [key, tokens]));
  return steps.map((step) => byKey.get(JSON.stringify(step)) ?? {});
}

/** Adds these steps to today's demand, and returns the bar that they must meet. */
export async function paceSteps(
  sql: Sql,
  steps: Omit<Demand, "steps">[],
  rules: BudgetRules,
): Promise<string> {
  const now = await nowIn(sql);
  const [day, slot] = [dayOf(now, rules.timeZone), slotOf(now, rules.timeZone)];
  const [, rows, windows] = await Promise.all([
    sql`
      insert into worthit.demand as d (day, slot, band, steps, usd)
      select ${day}::text::date, ${slot}, band, count(*), sum(usd)
      from json_to_recordset(${recordset(steps)}::text::json) as r(band int, usd float8) group by band order by band
      on conflict (day, slot, band) do update set steps = d.steps + excluded.steps, usd = d.usd + excluded.usd`.execute(),
    sql<(TimedDemand & { isToday: boolean; days: number })[]>`
      with recent as (select * from worthit.demand where day between ${day}::text::date - ${PACING_DAYS}::int and ${day}::text::date)
      select day = ${day}::text::date as is_today, slot, band, sum(steps) as steps, sum(usd) as usd,
        (select count(distinct day) - 1 from recent) as days
      from recent group by 1, slot, band`.execute(),
    readWindows(sql, windowsOf("expensive", day, null), rules),
  ]);
  const left = [...windows.values()].flatMap(({ limit, spent, batchHeld }) =>
    limit === null ? [] : Number(toUsd(limit - spent - batchHeld)),
  );
  const outlook = outlookOf(
    rows.filter(({ isToday }) => isToday),
    rows.filter(({ isToday }) => !isToday),
    rows[0]?.days ?? 0,
    slot,
  );
  return paceBar(outlook, left.length > 0 ? Math.min(...left) : null, rules.worthIt.ratio);
}
