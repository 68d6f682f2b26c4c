import type { Sql } from "@worthit/ledger";
import type { credentials } from "../schema/console.ts";
import type { Operator } from "./operators.ts";

export type CredentialKind = (typeof credentials.$inferSelect)["kind"];

export interface NewCredential {
  secretHash: string;
  operator: string;
  kind: CredentialKind;
  lifeMs: number | null;
}

/** A token or a link replaces the operator's last one. False if there is no such operator. */
export async function saveCredential(
  sql: Sql,
  { secretHash, operator, kind, lifeMs }: NewCredential,
): Promise<boolean> {
  const { count } = await sql`
    with ended as (
      delete from worthit.credentials
      where expires_at <= worthit.now() or (operator = ${operator} and kind = ${kind} and kind <> 'session')
    )
    insert into worthit.credentials (secret_hash, operator, kind, expires_at)
    select ${secretHash}, name, ${kind}, worthit.now() + ${lifeMs}::bigint * interval '1 ms'
    from worthit.operators where name = ${operator}`;
  return count > 0;
}

export async function holderOf(
  sql: Sql,
  kind: CredentialKind,
  secretHash: string,
): Promise<Operator | undefined> {
  const [holder] = await sql<Operator[]>`
    select name, role from worthit.credentials join worthit.operators on name = operator
    where secret_hash = ${secretHash} and kind = ${kind} and (expires_at is null or expires_at > worthit.now())`;
  return holder;
}

export async function endSession(sql: Sql, secretHash: string): Promise<void> {
  await sql`delete from worthit.credentials where secret_hash = ${secretHash} and kind = 'session'`;
}

export interface LoginAttempt {
  nameHash: string;
  address: string;
}

export const LOGIN_WINDOW_MINUTES = 15;
const LOGIN_LOCK = 8_675_313;
/** The first is low and the others high, so that one stranger cannot lock an operator out. */
const MOST_ATTEMPTS = { nameAtAddress: 5, name: 50, address: 100 };

/**
 * Counts an attempt, or says that there have been too many. It is counted before the password is checked, and
 * under the transaction's lock, so that guesses sent all at once get no more tries than guesses sent in turn.
 */
export async function admitLogin(sql: Sql, { nameHash, address }: LoginAttempt): Promise<boolean> {
  await sql`select pg_advisory_xact_lock(${LOGIN_LOCK})`;
  await sql`
    delete from worthit.login_attempts where at <= worthit.now() - ${LOGIN_WINDOW_MINUTES}::int * interval '1 minute'`;
  const { count } = await sql`
    insert into worthit.login_attempts (name_hash, address)
    select ${nameHash}, ${address} from worthit.login_attempts
    having count(*) filter (where name_hash = ${nameHash} and address = ${address}) < ${MOST_ATTEMPTS.nameAtAddress}
       and count(*) filter (where name_hash = ${nameHash}) < ${MOST_ATTEMPTS.name}
       and count(*) filter (where address = ${address}) < ${MOST_ATTEMPTS.address}`;
  return count > 0;
}

export async function forgetLogins(sql: Sql, { nameHash, address }: LoginAttempt): Promise<void> {
  await sql`delete from worthit.login_attempts where name_hash = ${nameHash} and address = ${address}`;
}
