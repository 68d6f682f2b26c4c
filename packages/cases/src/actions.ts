import type { Sql } from "@worthit/ledger";
import type { actions } from "./postgres/schema/console.ts";

export type ActionRow = typeof actions.$inferSelect;

export async function logAction(
  sql: Sql,
  operator: string,
  action: string,
  detail: ActionRow["detail"] = {},
): Promise<void> {
  await sql`
    insert into worthit.actions (operator, action, detail)
    values (${operator}, ${action}, ${JSON.stringify(detail)}::text::json)`;
}

export function latestActions(sql: Sql, limit: number): Promise<ActionRow[]> {
  return sql<ActionRow[]>`select * from worthit.actions order by id desc limit ${limit}`.execute();
}
