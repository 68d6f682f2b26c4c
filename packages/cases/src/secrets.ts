import { hash, randomBytes } from "node:crypto";

export const newSecret = (bytes = 32): string => randomBytes(bytes).toString("base64url");

/** A fast hash is enough for a random secret, which cannot be guessed. */
export const digestOf = (secret: string): string => hash("sha256", secret, "base64url");
