import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { audit } from "@worthit/cases";
import { resolveConfig } from "@worthit/sdk/config";
import { createLog } from "@worthit/telemetry";
import postgres from "postgres";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { Checklist } from "../../apps/cli/src/doctor/checklist.ts";
import { examine } from "../../apps/cli/src/doctor/examine.ts";
import { messageEvent } from "../support/messages.ts";
import { openReceiver } from "../support/receiver.ts";
import { createDatabase, openSite, until } from "../support/site.ts";

/** The doctor in this process. Gives each code's findings, as "status: message remedy". */
async function visit(site, { live = false, config = {}, env: changes = {} } = {}) {
  const env = { ...site.env, ...changes };
  const list = new Checklist();
  await examine(list, {
    configFile: () => undefined,
    config: async () => resolveConfig({ redisPrefix: site.system.config.redisPrefix, ...config }),
    databaseUrl: () => env.DATABASE_URL,
    redisUrl: () => env.REDIS_URL,
    env,
    log: createLog("silent"),
    live,
  });
  const found = {};
  for (const { code, status, message, remedy } of list.checks)
    found[code] = [...(found[code] ?? []), `${status}: ${message} ${remedy ?? ""}`];
  return found;
}

const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

function connectTo(url) {
  const sql = postgres(url, { max: 1 });
  onTestFinished(() => sql.end());
  return sql;
}

describe("worthit doctor", () => {
  test("goes on after a fault, exits 1, and prints no secret", async () => {
    const site = await openSite({ config: { webhook: { url: "http://127.0.0.1:1/hook?token=s3cret" } } });
    await site.sql`update worthit.installation set redis_mark = worthit.now()`;
    const redisUrl = Object.assign(new URL(site.env.REDIS_URL), { password: "s3cret" }).href;
    const { code, stdout, stderr } = await site.cli(["doctor"], {
      env: { REDIS_URL: redisUrl, WORTHIT_WEBHOOK_SECRET: "s3cret" },
    });
    expect(code).toBe(1);
    expect(stdout).toMatch(/^FAULT +redis +.*WRONGPASS.*Check the user and the password/m);
    expect(stdout).toMatch(/^skipped +redis_eviction/m);
    expect(stdout).toMatch(
      /^FAULT +workers +The fast queue has 0 live workers.*\n +Run "worthit worker fast"/m,
    );
    expect(stdout).toMatch(/^FAULT +alerts +The webhook needs WORTHIT_WEBHOOK_SECRET/m);
    expect(stdout).toContain("5 faults and 0 warnings.\nSimulated");
    const secrets = ["s3cret", "/hook", new URL(site.env.DATABASE_URL).password, site.env.ANTHROPIC_API_KEY];
    for (const secret of secrets) expect(stdout + stderr).not.toContain(secret);
  });

  test("checks the servers although the config is wrong, and then exits 2", async () => {
    const site = await openSite();
    await writeFile(join(site.folder, "worthit.config.json"), '{ "models": { "answer": "claude-9" } }');
    const { code, stdout } = await site.cli(["doctor", "--json"]);
    const { ok, checks } = JSON.parse(stdout);
    expect({ code, ok }).toEqual({ code: 2, ok: false });
    expect(checks[0]).toMatchObject({
      code: "config",
      status: "fault",
      message: like(/"claude-9" has no price/)[0],
    });
    expect(checks).toContainEqual(expect.objectContaining({ code: "migrations", status: "ok" }));
  });

  test("neither migrates nor marks a database, nor calls anyone, without --live", async () => {
    const site = await openSite();
    const empty = await createDatabase(undefined, { empty: true });
    const found = await visit(site, { env: { DATABASE_URL: empty } });
    expect(found.migrations).toEqual(like(/^warning: The database is empty/));
    expect(await connectTo(empty)`select from pg_namespace where nspname = 'worthit'`).toHaveLength(0);

    const unmarked = await createDatabase();
    const config = {
      redisPrefix: `${site.system.config.redisPrefix}-new`,
      alerts: { url: "http://127.0.0.1:1" },
    };
    expect(await visit(site, { config, env: { DATABASE_URL: unmarked } })).toMatchObject({
      workers: like(/^warning/, /^warning/, /^warning/),
      alerts: like(/^warning: alerts.url is set here, but no running/, /^warning: Alerts reach nobody/),
    });
    const sql = connectTo(unmarked);
    expect([...(await sql`select mode, redis_mark from worthit.installation`)]).toEqual([
      { mode: null, redis_mark: null },
    ]);
    expect(await sql`select from worthit.destinations`).toHaveLength(0);
    expect(await site.system.redis.keys(`${config.redisPrefix}:*`)).toEqual([]);
    expect(site.simulator.requests).toEqual([]);
  });

  test("names a database that is edited, newer, older or not durable", async () => {
    const site = await openSite();
    const { sql } = site;
    const [{ last, name }] =
      await sql`select max(version) as last, current_database() as name from worthit.migrations`;
    await sql`update worthit.migrations set hash = 'other' where version = ${last}`;
    await sql`alter database ${sql(name)} set synchronous_commit = off`;
    expect(await visit(site)).toMatchObject({
      migrations: like(new RegExp(`^fault: .*1 migration \\(${last}\\) from other SQL`)),
      postgres_durability: like(/^fault: .*Set synchronous_commit = on/),
    });
    await sql`update worthit.migrations set version = version + 1 where version = ${last}`;
    expect((await visit(site)).migrations).toEqual(like(/^fault: .*Upgrade worthit/));
    await sql`delete from worthit.migrations where version > ${last}`;
    await sql`alter database ${sql(name)} set default_transaction_read_only = on`;
    expect(await visit(site, { live: true })).toMatchObject({
      postgres: like(/^fault: .* takes no writes/),
      migrations: like(/^fault: .*worthit migrate/),
      live: like(/^skipped/, /^skipped/),
    });
  });

  test("names old prices, a key of the wrong kind, a missing worker and a closed provider", async () => {
    const site = await openSite({ script: () => ({ fault: "no_credit" }) });
    await site.run(["ingest", "fast"]);
    await site.push(messageEvent("m-1"));
    await until(async () =>
      expect(await site.alerts()).toContainEqual(expect.objectContaining({ code: "provider_closed" })),
    );
    const prices = { "claude-opus-5-5": { input: "4", output: "20", asOf: "2020-01-01" } };
    const found = await visit(site, {
      config: { prices },
      env: { TYPESAFE_API_KEY: "", ANTHROPIC_API_KEY: "other" },
    });
    expect(found).toMatchObject({
      prices: like(/^warning: .*old: claude-opus-5-5 \(2020-01-01\)\./),
      keys: like(/^warning: TYPESAFE_API_KEY is not set/, /^fault: This database is simulated for life/),
      workers: like(/^ok: The fast queue has 1 live worker /, /^fault: The expensive/, /^fault: The nightly/),
    });
    expect(found.providers[1]).toMatch(/^fault: Jev is closed because it is out of credit.*Add credit/);
  });

  test("says whether alerts reach anyone", async () => {
    const site = await openSite({ databaseUrl: await createDatabase() });
    const { redis, keys } = site.system;
    await redis.xgroup("CREATE", keys.outcomes, "platform", "0", "MKSTREAM");
    expect((await visit(site)).alerts).toEqual(like(/^warning: Alerts reach nobody/));
    const live = await createDatabase();
    await connectTo(live)`update worthit.installation set mode = 'live'`;
    expect((await visit(site, { env: { DATABASE_URL: live } })).alerts).toEqual(
      like(/^fault: Alerts reach nobody/),
    );

    const receiver = await openReceiver(() => ({ status: 500 }));
    await site.run(["ingest", "fast"], { changes: { alerts: { url: receiver.url } } });
    await site.push(messageEvent("m-1", "Iese fum din contor!"));
    await until(async () =>
      expect((await visit(site)).alerts).toEqual(
        like(/^fault: .* did not reach alerts.url. The answer was HTTP 500/),
      ),
    );
    receiver.answer = () => ({});
    await site.sql`update worthit.deliveries set due_at = worthit.now() where state = 'pending'`;
    await redis.xreadgroup("GROUP", "platform", "one", "STREAMS", keys.outcomes, ">");
    await until(async () =>
      expect((await visit(site)).alerts).toEqual(
        like(/^ok: Deliveries to alerts.url arrive/, /^ok: .* is read by platform/),
      ),
    );
  });
});

describe("worthit doctor --live", () => {
  test("books one call to each provider, from an empty database, and the audit passes", async () => {
    const site = await openSite();
    const env = { DATABASE_URL: await createDatabase(inject("databaseUrl"), { empty: true }) };
    const { code, stdout } = await site.cli(["doctor", "--live", "--json"], { env });
    const { checks, ...rest } = JSON.parse(stdout);
    expect({ code, ...rest }, stdout).toEqual({ code: 0, ok: true, simulated: true });
    expect(checks.filter(({ code }) => code === "live").map(({ message }) => message)).toEqual(
      like(/^jev-\S+ answered in the expected shape: \d+ tokens in/, /^claude-haiku-5-5 answered/),
    );

    const same = await openSite({ databaseUrl: env.DATABASE_URL });
    const rows = await same.ledger();
    expect(rows.map(({ queue, kind }) => `${queue} ${kind}`).sort()).toEqual(["expensive call", "fast call"]);
    const billed = site.simulator.bill().calls.map(({ holdId, costUsd }) => ({ holdId, costUsd }));
    for (const call of billed) expect(rows).toContainEqual(expect.objectContaining(call));
    await same.setClock(Date.now() + 3_600_000);
    expect((await audit(same.system.db.read)).filter(({ faults }) => faults > 0)).toEqual([]);
  });

  test("names each broken reply, books what it may have cost, and closes no provider", async () => {
    const site = await openSite();
    const replies = [
      [{ usage: null }, /^fault: .*reported no usage.*whole hold/],
      [{ fault: "garbage" }, /^fault: .*whole hold.*base URL/],
      [{ fault: "cut" }, /^fault: .*whole hold/],
      [{ fault: "bad_key" }, /^fault: .*_API_KEY/],
      [{ usage: { inputTokens: 0 } }, /^fault: .* 0 tokens in/],
      [undefined, /^ok: /],
    ];
    for (const [directive, expected] of replies) {
      site.simulator.script(() => directive);
      expect(await visit(site, { live: true })).toMatchObject({
        live: like(expected, expected),
        providers: like(/^ok/, /^ok/),
      });
    }
    await site.expectBalanced({ exact: false });

    site.simulator.script(({ provider }) =>
      provider === "jev" ? { usage: { inputTokens: 1_000_000 } } : { stopReason: "max_tokens" },
    );
    expect((await visit(site, { live: true })).live).toEqual(
      like(/^fault: .*above the \$\S+ held/, /^fault: .*max_tokens/),
    );
  });

  test("makes no call on an empty budget or a paused provider, and reopens one that is due a probe", async () => {
    const site = await openSite();
    await site.sql`update worthit.providers set closed_for = 'paused' where name = 'claude'`;
    expect((await visit(site, { live: true, config: { budgets: { fast: { day: "0 USD" } } } })).live).toEqual(
      like(/^fault: No call was made.*Raise budgets.fast.day/, /^skipped: No call was made.*paused/),
    );
    expect(site.simulator.requests).toEqual([]);

    await site.sql`update worthit.providers set closed_for = 'bad_key', retry_at = worthit.now()`;
    expect((await visit(site, { live: true })).providers).toEqual(like(/^ok/, /^ok/));
    await site.expectBalanced();
  });
});
