import postgres from "postgres";

const HOLD_USD = 0.0001;

/** A budget as most would write it: one update to hold, and one transaction to settle and record. */
export async function plainBudget() {
  const sql = postgres(process.env.DATABASE_URL, { max: Number(process.env.POOL_SIZE) });
  await sql`create table budget as select 100000::numeric as limit_usd, 0::numeric as spent_usd, 0::numeric as held_usd`;
  await sql`create table ledger (id bigint generated always as identity primary key, event_id text unique, cost_usd numeric)`;
  return {
    async hold() {
      const { count } =
        await sql`update budget set held_usd = held_usd + ${HOLD_USD} where spent_usd + held_usd + ${HOLD_USD} <= limit_usd`;
      if (count === 0) throw new Error("Out of budget.");
    },
    async settle(event, { usage }) {
      const costUsd = (usage.input_tokens * 0.042) / 1e6;
      await sql.begin((sql) => [
        sql`insert into ledger (event_id, cost_usd) values (${event.id}, ${costUsd})`,
        sql`update budget set held_usd = held_usd - ${HOLD_USD}, spent_usd = spent_usd + ${costUsd}`,
      ]);
    },
  };
}
