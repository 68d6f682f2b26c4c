import type { Sql } from "@worthit/ledger";
import { OWN_TYPES } from "../lifecycle.ts";
import { escapeText } from "../postgres/schema/columns.ts";

/** Whom an export or an erasure is about: one subject of a tenant, or with no subject the whole tenant. */
export interface Owner {
  tenant: string;
  subject: string | null;
}

/** SQL that is true for the owner's cases. */
export const isOwnedBy = (sql: Sql, { tenant, subject }: Owner) =>
  subject === null
    ? sql`c.tenant = ${tenant} and c.type <> all(${OWN_TYPES}::text[])`
    : sql`c.subject_id = (select id from worthit.subjects where (name, tenant) = (${escapeText(subject)}, ${tenant}))`;
