import type { Database, SchemaState } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";
import { counted } from "../print/output.ts";
import { type Finding, fault, ok, warning } from "./checklist.ts";

const MIN_MAJOR = 14;

export function postgresServer(facts: ServerFacts, { pooled }: Pick<Database, "pooled">): Finding {
  const name = `Postgres ${facts.version}`;
  if (facts.major < MIN_MAJOR) return fault(`${name} is too old.`, `Upgrade it to ${MIN_MAJOR} or later.`);
  if (facts.readOnly) return fault(`${name} takes no writes.`, "Point DATABASE_URL at the primary server.");
  if (facts.encoding !== "UTF8") {
    return fault(
      `The database's encoding is ${facts.encoding}, and events may hold any text.`,
      "Use one made with: CREATE DATABASE worthit ENCODING 'UTF8' TEMPLATE template0",
    );
  }
  if (pooled) return ok(`${name}, through a pooler, so with no prepared statements.`);
  return ok(`${name}, ${facts.encrypted ? "over" : "without"} TLS.`);
}

export function postgresDurability({ unsafe }: ServerFacts): Finding {
  if (unsafe.length === 0) return ok("A commit outlives a crash.");
  const message = `With ${unsafe.join(" and ")} off, a crash can lose accepted events and ledger rows.`;
  const remedy = `Set ${unsafe.map((name) => `${name} = on`).join(" and ")}, for the server, the database and the user.`;
  // Some services and file systems keep pages whole by other means, and turn this off for that reason.
  return unsafe.join() === "full_page_writes"
    ? warning(message, `Unless its storage never tears a page: ${remedy}`)
    : fault(message, remedy);
}

export function migrations({ applied, known, edited }: SchemaState, { mayCreate }: ServerFacts): Finding {
  const versions = `The database is at version ${applied}, and this worthit at ${known}.`;
  if (applied > known) return fault(versions, "Upgrade worthit: it will not start on a newer database.");
  if (edited.length > 0) {
    return fault(
      `The database got ${counted(edited.length, "migration")} (${edited.join(", ")}) from other SQL than this worthit has.`,
      "Reinstall worthit if its files were edited. Otherwise run the build that migrated this database.",
    );
  }
  if (applied === known) return ok(`The database is up to date, at version ${known}.`);
  if (applied > 0) return fault(versions, 'Run "worthit migrate", or start any process of this version.');
  return mayCreate
    ? warning("The database is empty.", 'Run "worthit migrate", or start any process.')
    : fault(
        "The database is empty, and this user may not make a schema.",
        "Grant it CREATE on the database.",
      );
}

export interface ServerFacts {
  version: string;
  major: number;
  encoding: string;
  readOnly: boolean;
  mayCreate: boolean;
  /** Whether the connection that Postgres sees is encrypted. Behind a pooler, that is the pooler's connection. */
  encrypted: boolean;
  /** The settings that a commit needs to outlive a crash, and that are off. */
  unsafe: string[];
}

/** Reads the server's settings. It works on an empty database too. */
export async function serverFacts(sql: Sql): Promise<ServerFacts> {
  const [facts] = await sql<[ServerFacts]>`
    select split_part(current_setting('server_version'), ' ', 1) as version,
           current_setting('server_version_num')::int / 10000 as major,
           current_setting('server_encoding') as encoding,
           current_setting('transaction_read_only') = 'on' as read_only,
           has_database_privilege(current_database(), 'create') as may_create,
           exists (select from pg_stat_ssl where pid = pg_backend_pid() and ssl) as encrypted,
           array(select name from pg_settings
                 where name in ('fsync', 'full_page_writes', 'synchronous_commit') and setting = 'off'
                 order by name) as unsafe`;
  return facts;
}
