import { type Books, ConfigError } from "@worthit/engine/runtime";
import { type CredentialKind, insertOperator, type Operator, saveCredential } from "@worthit/store";
import { digestOf, hashPassword, newSecret } from "./secrets.ts";

const HOUR_MS = 3_600_000;
export const LIVES_MS = { session: 12 * HOUR_MS, link: 7 * 24 * HOUR_MS, token: null };

export const OPERATOR_NAME = /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} .@_'+-]{0,98}[\p{L}\p{M}\p{N}.])?$/u;
const PASSWORD_LENGTH = { least: 12, most: 200 };

/** Returns the password, which is made up if none is given, or null if the name is taken. */
export async function addOperator(
  { db }: Books,
  { name, role, password = newSecret(15) }: Operator & { password?: string },
): Promise<string | null> {
  if (!OPERATOR_NAME.test(name))
    throw new ConfigError("A name is up to 100 letters and digits, with spaces or . @ _ ' + - between them.");
  const { least, most } = PASSWORD_LENGTH;
  if (password.length < least || password.length > most)
    throw new ConfigError(`A password needs ${least} to ${most} characters.`);
  const added = await insertOperator(db.sql, { name, role, passwordHash: await hashPassword(password) });
  return added ? password : null;
}

/** A new secret that stands for the operator. It cannot be shown again. */
export async function issue({ db }: Books, kind: CredentialKind, operator: string): Promise<string> {
  const secret = newSecret();
  const credential = { secretHash: digestOf(secret), operator, kind, lifeMs: LIVES_MS[kind] };
  if (!(await saveCredential(db.sql, credential))) throw new Error(`There is no operator "${operator}".`);
  return secret;
}
