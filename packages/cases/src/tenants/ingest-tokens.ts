import type { Sql } from "@worthit/ledger";
import { digestOf, newSecret } from "../secrets.ts";

/** A new token that sends only these tenants' events. It ends the last token for the same tenants. */
export async function issueIngestToken(sql: Sql, tenants: string[]): Promise<string> {
  const secret = newSecret();
  const names = [...new Set(tenants)].sort();
  await sql`
    with ended as (delete from worthit.ingest_tokens where tenants = ${names}::text[])
    insert into worthit.ingest_tokens (secret_hash, tenants) values (${digestOf(secret)}, ${names}::text[])`;
  return secret;
}

/** Ends every token that reaches any of these tenants. Returns how many. */
export async function revokeIngestTokens(sql: Sql, tenants: string[]): Promise<number> {
  return (await sql`delete from worthit.ingest_tokens where tenants && ${tenants}::text[]`).count;
}

/** Undefined if there is no such token. */
export async function tenantsOfIngestToken(sql: Sql, secret: string): Promise<string[] | undefined> {
  const [token] = await sql<
    { tenants: string[] }[]
  >`select tenants from worthit.ingest_tokens where secret_hash = ${digestOf(secret)}`;
  return token?.tenants;
}
