import type postgres from "postgres";

/** The caller's transaction, or a pool for a statement that stands alone. */
export type Sql = postgres.Sql | postgres.TransactionSql;

/**
 * Many rows as the one parameter of `json_to_recordset`, so that a statement has one text, and one plan,
 * for a group of any size.
 */
export const recordset = (rows: readonly object[]): string => JSON.stringify(rows);
