import type { Sql } from "@worthit/ledger";

export interface Rate {
  day: string;
  usdRate: string;
}

/** The latest on or before today in that zone. */
export async function currentRate(sql: Sql, timeZone: string): Promise<Rate | undefined> {
  const [rate] = await sql<Rate[]>`
    select day, usd_rate from worthit.rates
    where day <= (worthit.now() at time zone ${timeZone}::text)::date order by day desc limit 1`;
  return rate;
}

export async function saveRate(sql: Sql, { day, usdRate }: Rate): Promise<void> {
  await sql`
    insert into worthit.rates (day, usd_rate) values (${day}::text::date, ${usdRate}::numeric)
    on conflict (day) do update set usd_rate = excluded.usd_rate`;
}

/** True for the one process that is to fetch now. Unless it then says otherwise, the next try is in `retryMs`. */
export async function claimRateFetch(sql: Sql, retryMs: number): Promise<boolean> {
  const { count } = await sql`
    insert into worthit.rate_fetch as f (due_at)
    select worthit.now() + ${retryMs}::bigint * interval '1 ms'
    where not exists (select from worthit.rate_fetch where due_at > worthit.now())
    on conflict ("only") do update set due_at = excluded.due_at where f.due_at <= worthit.now()`;
  return count > 0;
}

export async function scheduleRateFetch(sql: Sql, dueAt: Date): Promise<void> {
  await sql`update worthit.rate_fetch set due_at = ${dueAt}`;
}
