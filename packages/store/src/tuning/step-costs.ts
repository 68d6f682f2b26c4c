import { sql } from "drizzle-orm";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import { CALIBRATION_TYPE } from "./calibration-case.ts";

export type StepCost = {
  /** The flow. */
  type: string;
  step: string;
  calls: number;
  expectedUsd: string;
  costUsd: string;
};

/** What each step's calls were expected to cost on a day, and what they did. Dearest first. */
export async function stepCosts(db: PostgresJsDatabase, day: string): Promise<StepCost[]> {
  const rows = await db.execute<StepCost>(sql`
    select c.type, case when c.type = ${CALIBRATION_TYPE} then 'triage' else l.step end as step,
           count(*) filter (where kind <> 'correction')::int as calls,
           trim_scale(coalesce(sum(expected_usd) filter (where kind <> 'correction'), 0)) as "expectedUsd",
           trim_scale(sum(cost_usd)) as "costUsd"
    from worthit.ledger l join worthit.cases c on c.id = l.case_id
    where l.day = ${day} and kind <> 'outcome' group by 1, 2 order by sum(cost_usd) desc, 1, 2`);
  return [...rows];
}
