import { ConfigError, messageOf } from "@worthit/flow";

type UrlName = "DATABASE_URL" | "REDIS_URL";

/**
 * Refuses a URL whose password is not percent-encoded. A driver would take part of that password for the host's
 * name, look it up, and quote it in its error.
 */
export function requireEncodedLogin(name: UrlName, url: string): void {
  // The Postgres driver reads a "#" or a stray "%" in a password as itself. The Redis one does not.
  const isCut = name === "DATABASE_URL" ? /:\/\/.*[/?].*@/s.test(url) : !isWhole(url);
  if (!isCut) return;
  throw new ConfigError(
    `${name} cannot be read. Check its host and port, and percent-encode its password: ` +
      '"/" is %2F, "?" %3F, "#" %23, "@" %40 and "%" %25.',
  );
}

function isWhole(url: string): boolean {
  try {
    const { username, password, pathname, search, hash } = new URL(url);
    decodeURIComponent(username + password);
    return !(pathname + search + hash).includes("@");
  } catch {
    return false;
  }
}

const GIVE_CA: Record<UrlName, string> = {
  DATABASE_URL: "Name its CA's certificate in the URL: ?sslmode=verify-full&sslrootcert=/path/to/ca.pem",
  REDIS_URL: "Start worthit with NODE_EXTRA_CA_CERTS=/path/to/ca.pem, which cannot be set in .env.",
};

/** Each pattern is matched against the error's code and message, and the first match gives the remedy. */
const remediesFor = (name: UrlName): [RegExp, string][] => [
  [/ERR_TLS_CERT_ALTNAME_INVALID/, "Use a host name that is in the server's certificate."],
  [/CERT_HAS_EXPIRED/, "Renew the server's certificate."],
  [
    /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)|CERT_SIGNATURE/,
    `The server's certificate is not from a CA that is trusted here. ${GIVE_CA[name]}`,
  ],
  [/^ENOENT/, "Check the paths of the certificates in the URL."],
  [/^SSL_NOT_SUPPORTED/, "Turn on the server's TLS, or take sslmode out of the URL."],
  [/no encryption|SSL off|SSL required/, "The server may want TLS: add ?sslmode=verify-full to the URL."],
  [
    /^28P01|authentication failed|WRONGPASS|NOAUTH/,
    "Check the user and the password, which must be percent-encoded.",
  ],
  [/^3D000/, "Create the database, or check its name."],
  [/^42501/, "Grant this user CREATE on the database, and let it own the schema worthit."],
  [/unsupported startup parameter/, "Take that parameter out of the URL."],
  [/^(ENOTFOUND|EAI_AGAIN)/, "Check the host's name."],
  [/^ECONNREFUSED/, "Check that the server runs, and its host and port."],
  [
    /^(ETIMEDOUT|CONNECT|ECONNRESET|EPIPE|ERR_SSL)|Connection is closed|timed out/,
    "Check the host, the port, any firewall, and that the URL asks for TLS if the server does, and only then.",
  ],
];

/** Says why a server cannot be used and what to do about it, and never quotes its URL. */
export function connectionError(name: UrlName, error: unknown): Error {
  const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const code = first instanceof Error && "code" in first ? first.code : "";
  // A Redis that does not know a command quotes its arguments, and those of HELLO hold the password.
  const why = messageOf(first).replace(/, with args beginning with.*|\.?\s*$/s, "");
  const remedy = remediesFor(name).find(([sign]) => sign.test(`${code} ${why}`))?.[1];
  const what = name === "DATABASE_URL" ? "Postgres cannot be used" : "Redis cannot be reached";
  return new Error(`${what} at ${name}: ${why}.${remedy ? ` ${remedy}` : ""}`, { cause: error });
}
