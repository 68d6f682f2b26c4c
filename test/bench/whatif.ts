import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { decide, openIntake, openSystem } from "@worthit/cases";
import { demoDay } from "@worthit/energy";
import { plain } from "@worthit/ledger";
import { resolveConfig } from "@worthit/sdk/config";
import { startServices } from "@worthit/services";
import { startSimulator } from "@worthit/simulator";
import { createLog } from "@worthit/telemetry";
import { prepareWorker } from "@worthit/worker";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';
const CASES_PER_DAY = 200;

/** The built command's time and peak memory, on the simulated demo day's messages copied to a long history. */
export async function benchWhatIf(cases = Number(process.env.WORTHIT_BENCH_CASES ?? 100_000)) {
  const services = await startServices({ announce: console.error });
  const folder = await mkdtemp(join(tmpdir(), "worthit-bench-"));
  const system = await openSystem({ ...services, config: resolveConfig({}), log: createLog("silent") });
  try {
    await recordDay(system);
    await copyTo(system.db.sql, cases);
    const [{ totalUsd }] = await system.db.sql`select sum(cost_usd) as total_usd from worthit.ledger`;

    const same = await replay(services.databaseUrl, folder);
    const { after, changed, notReplayed } = same.result;
    if (
      same.result.cases !== cases ||
      after.costUsd !== plain(totalUsd) ||
      changed.length + notReplayed.cases > 0
    ) {
      throw new Error(
        `Nothing was changed, and history did not repeat: ${JSON.stringify({ after, notReplayed })}`,
      );
    }
    const other = await replay(
      services.databaseUrl,
      folder,
      "thresholds.template=0.95",
      "budgets.expensive.day=0.02 USD",
    );
    return {
      cases,
      unchangedSeconds: same.seconds,
      unchangedCpuSeconds: same.cpuSeconds,
      unchangedPeakMb: same.peakMb,
      changedSeconds: other.seconds,
      changedCpuSeconds: other.cpuSeconds,
      changedPeakMb: other.peakMb,
      casesChanged: other.result.changed.length,
    };
  } finally {
    await system.close();
    await Promise.all([services.stop(), rm(folder, { recursive: true })]);
  }
}

async function replay(databaseUrl, cwd, ...settings) {
  const args = [
    "--import",
    REPORT_USAGE,
    CLI,
    "whatif",
    "--json",
    ...settings.flatMap((setting) => ["--set", setting]),
  ];
  const startedMs = performance.now();
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, {
    cwd,
    env: { DATABASE_URL: databaseUrl },
    maxBuffer: 2 ** 28,
  });
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split("\n").at(-1));
  return {
    seconds: Math.round((performance.now() - startedMs) / 100) / 10,
    cpuSeconds: Math.round((userCPUTime + systemCPUTime) / 1e5) / 10,
    peakMb: Math.round(maxRSS / 1024),
    result: JSON.parse(stdout),
  };
}

/** Real workers write the journals that are copied. */
async function recordDay(system) {
  const { config, db } = system;
  const simulator = await startSimulator({ examples: config.flows.get("message").examples });
  const workers = await Promise.all(
    ["fast", "expensive"].map((queue) => prepareWorker(queue, config, simulator.env)(system)),
  );
  const rest = async () => {
    for (let turn = 0; (await db.sql`select from worthit.cases where state = 'active'`).length > 0; turn++) {
      if (turn > 1200) throw new Error("The demo day did not end within a minute.");
      await sleep(50);
    }
  };
  try {
    const intake = openIntake(system);
    await Promise.all(demoDay().map((event) => intake({ event })));
    await rest();
    for (const { eventId } of await db.sql`select event_id from worthit.cases where state = 'waiting'`)
      await decide(system, eventId, { approved: true, by: "operator" });
    await rest();
  } finally {
    await Promise.all([...workers.map((worker) => worker.stop()), simulator.close()]);
  }
}

/** Each copy is booked to a later day's windows, but keeps its time of arrival, which its flow reads. */
async function copyTo(sql, cases) {
  const [{ count, last }] = await sql`select count(*), max(id) as last from worthit.cases`;
  await sql.unsafe(`
    create table copies as
    select id as case_id, id + nth * ${last} as copy_id, nth, (nth * ${count} / ${CASES_PER_DAY})::int as later
    from generate_series(1, ${Math.ceil(cases / count)}) nth, worthit.cases order by nth, id limit ${cases - count}`);
  const hold = (column) => `md5(${column}::text || nth)::uuid`;
  const windows = `array(select replace(replace(key, left(day::text, 7) || right(day::text, 3), '#'), left(day::text, 7), left((day + later)::text, 7)) from unnest(windows) key)`;
  const tables = {
    cases: { id: "copy_id", event_id: "event_id || '/' || nth" },
    steps: { case_id: "copy_id" },
    holds: {
      id: hold("id"),
      case_id: "copy_id",
      day: "day + later",
      windows: `array(select replace(key, '#', (day + later)::text) from unnest(${windows}) key)`,
    },
    ledger: {
      id: "id + nth * 100000::bigint",
      case_id: "copy_id",
      hold_id: hold("hold_id"),
      day: "day + later",
    },
  };
  for (const [table, changed] of Object.entries(tables)) {
    const columns = await sql`
      select column_name as name from information_schema.columns
      where table_schema = 'worthit' and table_name = ${table} order by ordinal_position`;
    await sql.unsafe(`
      insert into worthit.${table} overriding system value
      select ${columns.map(({ name }) => changed[name] ?? `t."${name}"`)}
      from worthit.${table} t join copies on copies.case_id = t.${table === "cases" ? "id" : "case_id"}
      order by copy_id`);
  }
  await sql`analyze`;
}
