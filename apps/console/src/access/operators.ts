import { scrypt, timingSafeEqual } from "node:crypto";
import type { credentials, operators, Store } from "@worthit/cases";
import { digestOf, isInScope, newSecret, ROLES } from "@worthit/cases";
import { ConfigError } from "@worthit/flow";
import type { Sql } from "@worthit/ledger";

const HOUR_MS = 3_600_000;
export const LIVES_MS = { session: 12 * HOUR_MS, link: 7 * 24 * HOUR_MS, token: null };

export const OPERATOR_NAME = /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} .@_'+-]{0,98}[\p{L}\p{M}\p{N}.])?$/u;
const PASSWORD_LENGTH = { least: 12, most: 200 };

/** Returns the password, which is made up if none is given, or null if the name is taken. */
export async function addOperator(
  { db }: Store,
  {
    name,
    role,
    also = [],
    tenants,
    password = newSecret(15),
  }: Pick<Operator, "name" | "role"> & { also?: string[]; tenants?: string[] | undefined; password?: string },
): Promise<string | null> {
  if (!OPERATOR_NAME.test(name))
    throw new ConfigError("A name is up to 100 letters and digits, with spaces or . @ _ ' + - between them.");
  const { least, most } = PASSWORD_LENGTH;
  if (password.length < least || password.length > most)
    throw new ConfigError(`A password needs ${least} to ${most} characters.`);
  if (ROLES.some((builtIn) => also.includes(builtIn)))
    throw new ConfigError(`--also takes roles of your own. Give ${ROLES.join(", ")} with --role.`);
  const added = await insertOperator(db.sql, {
    name,
    role,
    also,
    tenants: tenants ?? null,
    passwordHash: await hashPassword(password),
  });
  return added ? password : null;
}

/** A new secret that stands for the operator. It cannot be shown again. */
export async function issue(
  { db }: Store,
  kind: CredentialKind,
  operator: string,
  tenants?: string[],
): Promise<string> {
  const own = tenants && (await findOperator(db.sql, operator))?.tenants;
  const outside = tenants?.find((tenant) => !isInScope(own, tenant));
  if (outside)
    throw new ConfigError(`${operator} has no access to the tenant "${outside}", so no token of theirs can.`);
  const secret = newSecret();
  const credential = {
    secretHash: digestOf(secret),
    operator,
    kind,
    tenants: tenants ?? null,
    lifeMs: LIVES_MS[kind],
  };
  if (!(await saveCredential(db.sql, credential))) throw new Error(`There is no operator "${operator}".`);
  return secret;
}

/** One of OWASP's settings for scrypt: the one that takes 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };

function stretch(password: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFKC"), salt, 32, COST, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

async function hashPassword(password: string): Promise<string> {
  const salt = newSecret(16);
  return `scrypt$${salt}$${(await stretch(password, salt)).toString("base64url")}`;
}

/** Takes as long when there is no hash to compare with, so that its timing does not reveal which names exist. */
export async function isPassword(password: string, stored = ""): Promise<boolean> {
  const [, salt = "", key = ""] = stored.split("$");
  const [given, expected] = [await stretch(password, salt), Buffer.from(key, "base64url")];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

export type OperatorRow = typeof operators.$inferSelect;
export type Operator = Pick<OperatorRow, "name" | "role" | "also" | "tenants">;

/** False if the name is taken. */
async function insertOperator(
  sql: Sql,
  { name, role, also, tenants, passwordHash }: Operator & Pick<OperatorRow, "passwordHash">,
): Promise<boolean> {
  const { count } = await sql`
    insert into worthit.operators (name, role, also, tenants, password_hash)
    values (${name}, ${role}, ${also}::text[], ${tenants}::text[], ${passwordHash})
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
    select name, role, also, tenants, added_at,
           exists (select from worthit.credentials where operator = name and kind = 'token') as has_token
    from worthit.operators order by name`.execute();
}

export type CredentialKind = (typeof credentials.$inferSelect)["kind"];

interface NewCredential {
  secretHash: string;
  operator: string;
  kind: CredentialKind;
  tenants: string[] | null;
  lifeMs: number | null;
}

/** A token or a link replaces the operator's last one. False if there is no such operator. */
async function saveCredential(
  sql: Sql,
  { secretHash, operator, kind, tenants, lifeMs }: NewCredential,
): Promise<boolean> {
  const { count } = await sql`
    with ended as (
      delete from worthit.credentials
      where expires_at <= worthit.now() or (operator = ${operator} and kind = ${kind} and kind <> 'session')
    )
    insert into worthit.credentials (secret_hash, operator, kind, tenants, expires_at)
    select ${secretHash}, name, ${kind}, ${tenants}::text[], worthit.now() + ${lifeMs}::bigint * interval '1 ms'
    from worthit.operators where name = ${operator}`;
  return count > 0;
}

export async function holderOf(
  sql: Sql,
  kind: CredentialKind,
  secretHash: string,
): Promise<Operator | undefined> {
  const [holder] = await sql<Operator[]>`
    select name, role, also, coalesce(c.tenants, o.tenants) as tenants
    from worthit.credentials c join worthit.operators o on name = operator
    where secret_hash = ${secretHash} and kind = ${kind} and (expires_at is null or expires_at > worthit.now())`;
  return holder;
}

export const LOGIN_WINDOW_MINUTES = 15;
