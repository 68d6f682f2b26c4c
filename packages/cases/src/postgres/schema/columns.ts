import { DEFAULT_TENANT } from "@worthit/ledger";
import { customType, text } from "drizzle-orm/pg-core";

/**
 * Postgres text cannot hold a NUL or half a surrogate pair, but users' text can. Such columns keep it
 * escaped as in JSON, which loses nothing and leaves ordinary text as it is.
 */
export const escapeText = (text: string): string => JSON.stringify(text).slice(1, -1);
export const unescapeText = (stored: string): string => JSON.parse(`"${stored}"`);

export const anyText = customType<{ data: string; driverData: string }>({
  dataType: () => "text",
  toDriver: escapeText,
  fromDriver: unescapeText,
});

/**
 * Documents are stored as `json`, because `jsonb` refuses a NUL and reorders keys. The operators of `json` also
 * fail on a NUL, so no query may look inside a document.
 */
export const document = <T>() =>
  customType<{ data: T; driverData: unknown }>({
    dataType: () => "json",
    toDriver: (value) => JSON.stringify(value),
  })();

/** Many documents as the one parameter of `json_array_elements`, which unlike `json_to_recordset` lets a NUL through. */
export const documents = (values: unknown[]): string => JSON.stringify(values);

export const bytes = customType<{ data: Buffer }>({ dataType: () => "bytea" });

/** Without `tenants` in the config, every row is the default tenant's. */
export const tenant = () => text().notNull().default(DEFAULT_TENANT);
