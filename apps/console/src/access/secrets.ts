import { hash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";

export const newSecret = (bytes = 32): string => randomBytes(bytes).toString("base64url");

/** Enough for a random secret, which cannot be guessed however fast the hash is. */
export const digestOf = (secret: string): string => hash("sha256", secret, "base64url");

/** One of OWASP's settings for scrypt: the one that takes 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };

function stretch(password: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFKC"), salt, 32, COST, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = newSecret(16);
  return `scrypt$${salt}$${(await stretch(password, salt)).toString("base64url")}`;
}

/** It takes as long with no hash, so that the time does not tell which names exist. */
export async function isPassword(password: string, stored = ""): Promise<boolean> {
  const [, salt = "", key = ""] = stored.split("$");
  const [given, expected] = [await stretch(password, salt), Buffer.from(key, "base64url")];
  return given.length === expected.length && timingSafeEqual(given, expected);
}
