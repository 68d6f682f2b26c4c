import { execFile } from "node:child_process";
import { promisify } from "node:util";
import postgres from "postgres";
import { postgres as service } from "../../packages/services/src/postgres.ts";
import { findProgram, sibling } from "../../packages/services/src/programs.ts";

/** Runs a client program of the installation that the test's server came from, since an older one would refuse it. */
export async function postgresProgram(name, args) {
  const server = await findProgram(service, undefined);
  if (!server) throw new Error(`This test needs ${name}. Install Postgres on the machine itself.`);
  const { stdout } = await promisify(execFile)(sibling(server, name), args, {
    env: server.env,
    maxBuffer: 2 ** 28,
  });
  return stdout;
}

/** Every row of every table, as text. It needs no pg_dump, which a Postgres in Docker does not bring. */
async function linesOfPostgres({ env }) {
  const sql = postgres(env.DATABASE_URL, { max: 1 });
  const lines = [];
  for (const { name } of await sql`select tablename as name from pg_tables where schemaname = 'worthit'`) {
    const rows = await sql`select t::text as text from ${sql.identifier("worthit", name)} t`;
    lines.push(...rows.map(({ text }) => `${name} ${text}`));
  }
  await sql.end();
  return lines;
}

async function linesOfRedis({ system: { redis, config } }) {
  const readers = {
    string: async (key) => [await redis.get(key)],
    hash: async (key) => [await redis.hgetall(key)],
    list: (key) => redis.lrange(key, 0, -1),
    set: (key) => redis.smembers(key),
    zset: (key) => redis.zrange(key, 0, -1),
    stream: (key) => redis.xrange(key, "-", "+"),
    none: async () => [],
  };
  const lines = [];
  for (const key of await redis.keys(`${config.redisPrefix}:*`)) {
    const values = await readers[await redis.type(key)](key);
    lines.push(
      key,
      ...values.map((value) => `${key.slice(config.redisPrefix.length)} ${JSON.stringify(value)}`),
    );
  }
  return lines;
}

/** The tables and Redis keys of a site in which a pattern occurs. */
export async function placesWith(site, pattern) {
  const lines = [...(await linesOfPostgres(site)), ...(await linesOfRedis(site))];
  return [...new Set(lines.filter((line) => pattern.test(line)).map((line) => line.split(" ")[0]))].sort();
}
