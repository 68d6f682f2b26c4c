import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { expect, test } from "vitest";
import { openSite, sumOf } from "../support/site.ts";
import { DUMPS, restoreDump, resumeClock } from "./dump-files.ts";
import { RELEASES } from "./releases.ts";
import { CONFIG, expectEveryState, finishAllWork, script } from "./work.ts";

const migrationsFolder = fileURLToPath(
  new URL("../../packages/cases/src/postgres/migrations", import.meta.url),
);

test.each(RELEASES)("the dump of format version $format is as it was released", ({ dump, dumpSha256 }) => {
  expect(DUMPS).toContain(dump);
  expect(hash("sha256", readFileSync(new URL(`./dumps/${dump}`, import.meta.url)))).toBe(dumpSha256);
});

test.each(DUMPS)("no migration that %s has had was edited since: add a new one instead", async (name) => {
  const { sql } = await openSite({ config: CONFIG, databaseUrl: await restoreDump(name) });
  const applied = await sql`select hash from worthit.migrations order by version`;
  expect(applied).toEqual(readMigrationFiles({ migrationsFolder }).map(({ hash }) => ({ hash })));
});

test.each(DUMPS)("the database of %s is migrated, and its cases finish with balanced books", async (name) => {
  const site = await openSite({
    config: CONFIG,
    script,
    databaseUrl: await resumeClock(await restoreDump(name)),
  });
  await expectEveryState(site);
  const before = await site.ledger();
  await finishAllWork(site);

  const after = await site.ledger();
  expect(after.slice(0, before.length)).toEqual(before);
  const added = (kind) => after.slice(before.length).filter((row) => row.kind === kind);
  expect(sumOf(added("call"))).toBe(site.simulator.bill().totalUsd);
  // The calls that were under way, and the batch, which this simulator never had.
  expect(
    added("presumed")
      .map(({ caseId }) => caseId.split("-")[1])
      .sort(),
  ).toEqual([...Array(3).fill("batched"), ...Array(3).fill("calling")]);
});

test("the first release's database can turn tenants on, with its history under a named one", async () => {
  const site = await openSite({
    config: { ...CONFIG, tenants: {} },
    script,
    databaseUrl: await resumeClock(await restoreDump(RELEASES[0].dump)),
  });
  await site.sql`delete from worthit.workers`;
  const [cases, ledger] = [await site.cases(), await site.ledger()];
  expect(new Set(cases.map(({ tenant }) => tenant))).toEqual(new Set(["default"]));

  expect(await site.json("tenant", "adopt", "acme")).toEqual([{ tenant: "acme", cases: cases.length }]);
  expect(await site.cases({ scope: ["acme"] })).toEqual(cases.map((one) => ({ ...one, tenant: "acme" })));
  expect(sumOf(await site.ledger())).toBe(sumOf(ledger));
  await finishAllWork(site);
});
