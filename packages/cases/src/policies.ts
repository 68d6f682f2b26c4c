import type { Policy } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";

export async function savePolicy(sql: Sql, id: string, policy: object): Promise<void> {
  await sql`
    insert into worthit.policies (id, policy) values (${id}, ${JSON.stringify(policy)}::text::json)
    on conflict do nothing`;
}

export async function readPolicy(sql: Sql, id: string): Promise<Policy> {
  const [row] = await sql<{ policy: Policy }[]>`select policy from worthit.policies where id = ${id}`;
  if (!row) throw new Error(`Policy ${id} is not in the database.`);
  return row.policy;
}

/** The thresholds that take precedence over the config's. */
export async function appliedThresholds(sql: Sql): Promise<Record<string, number>> {
  const rows = await sql<{ thresholds: Record<string, number> }[]>`
    select thresholds from worthit.threshold_versions where undone_at is null order by version`;
  return Object.assign({}, ...rows.map(({ thresholds }) => thresholds));
}

/** The policy of the newest case that has started, which shows the currency and time zone that were last in use. */
export async function latestPolicy(sql: Sql): Promise<Policy | undefined> {
  const [row] = await sql<{ policy: Policy }[]>`
    select policy from worthit.policies
    where id = (select policy_id from worthit.cases where policy_id is not null order by id desc limit 1)`;
  return row?.policy;
}
