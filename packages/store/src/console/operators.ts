import type { Sql } from "@worthit/ledger";
import type { operators } from "../schema/console.ts";

export type OperatorRow = typeof operators.$inferSelect;
export type Operator = Pick<OperatorRow, "name" | "role">;

/** False if the name is taken. */
export async function insertOperator(
  sql: Sql,
  { name, role, passwordHash }: Omit<OperatorRow, "addedAt">,
): Promise<boolean> {
  const { count } = await sql`
    insert into worthit.operators (name, role, password_hash) values (${name}, ${role}, ${passwordHash})
    on conflict do nothing`;
  return count > 0;
}

/** Their sessions and tokens go with them. False if there is no such operator. */
export async function deleteOperator(sql: Sql, name: string): Promise<boolean> {
  const { count } = await sql`delete from worthit.operators where name = ${name}`;
  return count > 0;
}

export async function findOperator(sql: Sql, name: string): Promise<OperatorRow | undefined> {
  const [row] = await sql<OperatorRow[]>`select * from worthit.operators where name = ${name}`;
  return row;
}

export type OperatorListing = Operator & { addedAt: Date; hasToken: boolean };

export function listOperators(sql: Sql): Promise<OperatorListing[]> {
  return sql<OperatorListing[]>`
    select name, role, added_at,
           exists (select from worthit.credentials where operator = name and kind = 'token') as has_token
    from worthit.operators order by name`.execute();
}
