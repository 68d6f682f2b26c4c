import { afterAll, describe, expect, test } from "vitest";
import { seen } from "../console/support.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { createDatabase, openSite } from "../support/site.ts";
import { makeCertificates, PASSWORD, startManagedPostgres, startPgBouncer } from "./managed-servers.ts";
import { doctor, messages, START, signIn, troublesOf } from "./operator.ts";

const certificates = await makeCertificates();
afterAll(certificates.remove);

describe("Postgres with TLS, an awkward password and no superuser", () => {
  test.each(["require", "verify-full"])("runs cases with sslmode=%s", async (mode) => {
    const ca = mode === "require" ? "" : `&sslrootcert=${certificates.ca}`;
    const databaseUrl = `${await startManagedPostgres(certificates)}?sslmode=${mode}${ca}`;
    const site = await openSite({ databaseUrl, script: routeTo("model") });
    const role = await site.spawn(START);
    await site.push(...messages("m", 10));
    expect(await site.rests(10)).toEqual({ done: 10 });
    await site.expectBalanced();
    expect((await doctor(site)).postgres).toMatch(/^ok: .*over TLS/);
    expect(troublesOf(role)).toEqual([]);
  });

  test("says what is wrong with a URL, and what to do", async () => {
    const url = await startManagedPostgres(certificates);
    const site = await openSite();
    const verified = `${url}?sslmode=verify-full&sslrootcert=`;
    const migrate = (DATABASE_URL) => site.cli(["migrate"], { env: { DATABASE_URL } });
    const mistakes = [
      [verified + certificates.wrongCa, 1, /not from a CA that is trusted.*sslrootcert=/],
      [`${url}?sslmode=verify-full`, 1, /not from a CA that is trusted/],
      [`${verified}${certificates.ca}.missing`, 1, /no such file.*paths of the certificates/],
      [verified.replace("localhost", "127.0.0.1") + certificates.ca, 1, /host name that is in the server's/],
      [url, 1, /may want TLS/],
      [`${url.replace("app:", "app:x")}?sslmode=require`, 1, /Check the user and the password/],
      [url.replace(encodeURIComponent(PASSWORD), PASSWORD), 2, /percent-encode its password/],
    ];
    for (const [wrong, exitCode, expected] of mistakes) {
      const { code, stderr } = await migrate(wrong);
      expect({ code, stderr }).toEqual({ code: exitCode, stderr: expect.stringMatching(expected) });
      expect(stderr).not.toMatch(/p@ss|p%40ss|ss:w/);
    }
    expect((await doctor(site, { DATABASE_URL: mistakes[0][0] })).postgres).toMatch(/^fault: .*sslrootcert=/);
    expect((await migrate(verified + certificates.ca)).stdout).toMatch(/^Applied/);
  });
});

describe("Postgres behind PgBouncer in transaction mode", () => {
  test("is migrated by racing processes, and runs cases, the night, decisions, the console and the reports", async () => {
    const direct = await createDatabase(undefined, { empty: true });
    const databaseUrl = await startPgBouncer(direct);
    const other = await openSite();
    const racing = await Promise.all(
      [1, 2, 3].map(() => other.cli(["migrate"], { env: { DATABASE_URL: databaseUrl } })),
    );
    expect(racing.map(({ stdout, stderr }) => (stdout + stderr).split(" ")[0]).sort()).toEqual([
      "Applied",
      "The",
      "The",
    ]);

    const script = (call) => routeTo(JSON.stringify(call.body).includes("greșit") ? "person" : "model")(call);
    const site = await openSite({ databaseUrl, script });
    const roles = await Promise.all([site.spawn(START), site.spawn(START)]);
    const call = await signIn(site);
    await site.push(
      ...messages("m", 100),
      ...messages("later", 20, { defer: true }),
      messageEvent("ask", "Ați greșit."),
    );
    const pages = [
      "overview",
      "cases",
      "cases?text=septembrie",
      "inbox",
      "actions",
      "ledger.csv",
      "deliveries",
    ];
    await Promise.all([...pages, ...pages, ...pages].map((path) => call(`/api/${path}`)));
    expect(await site.rests(121)).toEqual({ done: 100, deferred: 20, waiting: 1 });

    const [item] = (await call("/api/inbox")).items;
    await call("/api/inbox/decide", { ...seen(item), approved: true, text: "Am corectat." });
    expect((await site.cli(["drain", "--wait"])).code).toBe(0);
    expect(await site.rests(121)).toEqual({ done: 121 });
    await site.expectBalanced();
    expect(await site.json("cases")).toHaveLength(121);
    expect(await site.json("report")).toMatchObject([{ cases: 121 }]);
    expect(await site.json("audit")).toMatchObject([{ ok: true }]);
    expect(await doctor(site, {}, "--live")).toMatchObject({
      postgres: expect.stringMatching(/^ok: .*through a pooler/),
      live: expect.stringMatching(/^ok/),
    });
    expect(roles.flatMap(troublesOf)).toEqual([]);
  }, 240_000);

  test("gives each of many statements at once its own answer", async () => {
    const { sql, system } = await openSite({ databaseUrl: await startPgBouncer(await createDatabase()) });
    const numbers = Array.from({ length: 600 }, (_, index) => index);
    const ask = (sql, n) =>
      n % 2 ? sql`select ${`${n}`}::int as n` : sql`select length(${"x".repeat(n)}) as n`;
    const answers = await Promise.all(
      numbers.map((n) => (n % 5 ? ask(sql, n) : system.db.transaction((tx) => ask(tx.sql, n)))),
    );
    expect(answers.map(([{ n }]) => n)).toEqual(numbers);
  });

  test("leaves a direct connection its prepared statements", async () => {
    const { system } = await openSite();
    const prepared = await system.db.transaction(({ sql }) => sql`select from pg_prepared_statements`);
    expect(prepared.length).toBeGreaterThan(0);
  });
});
