import { join } from "node:path";
import { expect, test } from "vitest";
import { postgresProgram } from "../support/dumps.ts";
import { createDatabase, openSite, sumOf } from "../support/site.ts";
import { resumeClock, writeDump } from "../upgrade/dump-files.ts";
import { CONFIG, expectEveryState, finishAllWork, leaveWorkInEveryState } from "../upgrade/work.ts";

test("a backup taken beside running workers is restored onto an empty Redis, and all its work finishes", async () => {
  const lost = await openSite({ config: CONFIG });
  const endBatch = await leaveWorkInEveryState(lost);
  const { DATABASE_URL } = lost.env;
  if (process.env.UPDATE_DUMP) await writeDump(DATABASE_URL);

  const announced = await lost.outcomes();

  // The commands of docs/operating/deploying.md.
  const file = join(lost.folder, "worthit.dump");
  await postgresProgram("pg_dump", ["--format=custom", "--schema=worthit", `--file=${file}`, DATABASE_URL]);
  const databaseUrl = await createDatabase(undefined, { empty: true });
  await postgresProgram("pg_restore", [
    "--no-owner",
    "--single-transaction",
    `--dbname=${databaseUrl}`,
    file,
  ]);

  // Of the erased subject, only the ids in the notices of its open cases are left.
  const text = await postgresProgram("pg_restore", ["--file=-", file]);
  expect(text).toContain("of-message-done");
  expect(text.replace(/"caseId":"\w+-forgotten"/g, "")).not.toContain("forgotten");

  const site = await openSite({ config: CONFIG, databaseUrl: await resumeClock(databaseUrl) });
  expect(await site.system.redis.exists(site.system.keys.outcomes)).toBe(0);
  await expectEveryState(site);
  await expect(site.sql`delete from worthit.ledger`).rejects.toThrow("append-only");

  endBatch();
  await finishAllWork(site, { env: { ...site.env, ...lost.simulator.env } });
  expect(await site.outcomes()).toEqual(expect.arrayContaining(announced));
  const ledger = await site.ledger();
  expect(sumOf(ledger.filter(({ kind }) => kind === "call"))).toBe(lost.simulator.bill().totalUsd);
  expect(ledger.filter(({ kind }) => kind === "presumed")).toHaveLength(3);
  expect(
    (await site.case("invoice-batched")).steps.find(({ name }) => name === "analysis").calls,
  ).toMatchObject([{ kind: "call", batch: true }]);
});
