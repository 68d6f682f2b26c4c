import { audit, reportOf, upgradeDatabase } from "@worthit/cases";
import { bookOutcomes } from "@worthit/ledger";
import postgres from "postgres";
import { describe, expect, test } from "vitest";
import { ask, askEvent } from "../support/flows.ts";
import { createDatabase, openSite } from "../support/site.ts";

async function settledSite() {
  const site = await openSite({ config: { flows: [ask] } });
  const workers = await site.run(["ingest", "expensive"]);
  await site.push(askEvent("a"));
  await site.reaches("a", "done");
  await workers.stop();
  return site;
}

describe("the books", () => {
  test("report a net of 145.77 lei for 176 saved minutes and 0.90 lei of cost", async () => {
    const site = await openSite({ config: { usdRate: 4.5 } });
    const day = "2026-10-01";
    const minutes = [100, 70, 6].map((savedMinutes) => ({
      caseRowId: 1,
      step: "reply",
      queue: null,
      day,
      savedMinutes,
    }));
    await bookOutcomes(
      site.sql,
      [...minutes, { ...minutes[0], savedMinutes: 0, avoided: "40" }],
      site.system.rules,
    );
    await site.sql`
      insert into worthit.ledger (day, kind, case_id, step, hold_id, cost_usd, usd_rate)
      values (${day}, 'call', 1, 'answer', gen_random_uuid(), 0.2, 4.5)`;

    expect(await reportOf(site.system, day)).toMatchObject({
      savedMinutes: 176,
      cost: "0.9",
      net: "145.77",
      avoided: "40.00",
    });
    expect((await site.cli(["report", "--day", day])).stdout).toMatch(/Net +145\.77 RON/);
  });

  test("cannot be rewritten, nor a simulated database be made live", async () => {
    const { sql } = await settledSite();
    for (const statement of [
      "update worthit.ledger set cost_usd = 0",
      "delete from worthit.ledger",
      "truncate worthit.ledger",
    ]) {
      await expect(sql.unsafe(statement)).rejects.toThrow("append-only");
    }
    await expect(sql`update worthit.installation set mode = 'live'`).rejects.toThrow("for life");
  });

  test("fail the audit's check for each kind of damage", async () => {
    const site = await settledSite();
    const damage = {
      within_limits: "update worthit.windows set limit_usd = 0",
      within_holds: "update worthit.holds set amount_usd = 0.000000001",
      windows_match_ledger: "update worthit.windows set spent_usd = spent_usd / 2",
      calls_recorded_once: "update worthit.holds set state = 'open', closed_at = null",
      holds_closed: "update worthit.holds set expires_at = '2020-01-01'",
      no_repeated_work: "update worthit.holds set taken_at = taken_at + interval '1 hour'",
      outcomes_whole: "delete from worthit.outcomes",
      approvals_decided:
        "insert into worthit.outcomes (type, case_id, seq, data) values ('case.approved', 1, 1, '{}')",
      sleepers_wake: "update worthit.cases set state = 'sleeping', awaits_children = true, moved_at = now()",
      no_lost_work:
        "update worthit.cases set state = 'deferred', queue = 'nightly', job_id = gen_random_uuid(), wake_at = now()",
    };
    const failing = async () =>
      (await audit(site.system.db.read)).filter(({ faults }) => faults > 0).map(({ code }) => code);
    for (const [code, statement] of Object.entries(damage)) {
      expect(await failing()).not.toContain(code);
      await site.sql.unsafe(statement);
      expect(await failing()).toContain(code);
    }
    expect(await audit(site.system.db.read)).toHaveLength(Object.keys(damage).length);
  });

  test("are migrated once by processes that race, and refused when newer than the code", async () => {
    const url = await createDatabase(undefined, { empty: true });
    const applied = await Promise.all([1, 2, 3].map(() => upgradeDatabase(url)));
    expect(applied.filter((count) => count > 0)).toHaveLength(1);

    const sql = postgres(url);
    await sql`insert into worthit.migrations (version, hash) values (1000, 'from the future')`;
    await sql.end();
    await expect(upgradeDatabase(url)).rejects.toThrow(/version 1000.*Upgrade worthit/);
  });
});
