import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import postgres from "postgres";
import manifest from "../../package.json" with { type: "json" };
import { postgresProgram } from "../support/dumps.ts";
import { createDatabase } from "../support/site.ts";
import { RELEASES } from "./releases.ts";

const FOLDER = new URL("./dumps/", import.meta.url);

export const DUMPS = readdirSync(FOLDER).filter((name) => name.endsWith(".sql"));

/** Plain SQL that any supported Postgres takes: no psql command, and none of one version's settings. */
export async function writeDump(databaseUrl) {
  if (RELEASES.some(({ dump }) => dump === `${manifest.version}.sql`))
    throw new Error(`The dump of ${manifest.version} is released. Raise the version in package.json first.`);
  const options = ["--schema=worthit", "--no-owner", "--no-privileges", "--rows-per-insert=1000"];
  const lines = (await postgresProgram("pg_dump", [...options, databaseUrl])).split("\n");
  const plain = lines.filter((line) => !/^($|--|\\|SET |SELECT pg_catalog\.set_config)/.test(line));
  const heading = `-- worthit ${manifest.version}, with simulated work in every state. See docs/operating/deploying.md.`;
  writeFileSync(new URL(`${manifest.version}.sql`, FOLDER), `${[heading, ...plain].join("\n")}\n`);
}

async function withDatabase(url, work) {
  const sql = postgres(url, { max: 1 });
  await work(sql).finally(() => sql.end());
  return url;
}

export const restoreDump = async (name) =>
  withDatabase(await createDatabase(undefined, { empty: true }), async (sql) => {
    await sql.unsafe(readFileSync(new URL(name, FOLDER), "utf8"));
  });

/** Sets the clock to when the last worker is taken for dead, so that no deadline has passed, in whatever year. */
export const resumeClock = (url) =>
  withDatabase(url, async (sql) => {
    const [{ until }] = await sql`select max(alive_until) as until from worthit.workers`;
    await sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable as
      $$ select date_trunc('milliseconds', statement_timestamp()) + (${until - Date.now()}) * interval '1 ms' $$`);
  });
