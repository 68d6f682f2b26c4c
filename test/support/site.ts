import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  audit,
  beginNight,
  caseSummaries,
  caseView,
  decide,
  escapeText,
  inboxItems,
  ledgerViews,
  nightStatus,
  nowIn,
  openSystem,
  requireMode,
} from "@worthit/cases";
import { later, toMs } from "@worthit/flow";
import { startIngest } from "@worthit/ingest";
import { resolveConfig } from "@worthit/sdk/config";
import { startSimulator } from "@worthit/simulator";
import { createLog } from "@worthit/telemetry";
import { prepareWorker, startSweep } from "@worthit/worker";
import Big from "big.js";
import postgres from "postgres";
import { expect, inject, onTestFinished, vi } from "vitest";
import { jsonLines, launch, launchRole } from "./processes.ts";

export const until = (check, timeout = Number(process.env.WORTHIT_TEST_PATIENCE_MS ?? 60_000)) =>
  vi.waitFor(check, { timeout, interval: 40 });

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export const sumOf = (rows, field = "costUsd") =>
  rows.reduce((sum, row) => sum.plus(row[field]), new Big(0)).toFixed();

export async function createDatabase(serverUrl = inject("databaseUrl"), { empty = false } = {}) {
  const name = `t${randomBytes(6).toString("hex")}`;
  const admin = postgres(serverUrl, { max: 1 });
  await admin`create database ${admin(name)} template ${admin(empty ? "template0" : "template")}`;
  await admin.end();
  return new URL(`/${name}`, serverUrl).href;
}

/** A database that goes soon after it was made has never been written to the disk, which is much quicker. */
async function dropDatabase(url) {
  const admin = postgres(inject("databaseUrl"), { max: 1 });
  await admin`drop database ${admin(new URL(url).pathname.slice(1))} with (force)`;
  await admin.end();
}

/**
 * One installation for one test: its own database, Redis keys, folder and simulator, all gone when the test ends.
 * Roles run in this process with `run`, which is quick and takes flows as objects, or as real processes with `spawn`.
 */
export async function openSite({
  config: given = {},
  /** Changes to the config that commands read, which has no flows but the built-in ones. */
  forCommands,
  script,
  simulator: simulatorOptions,
  databaseUrl,
  redisUrl = inject("redisUrl"),
  poolSize,
} = {}) {
  const undo = [];
  onTestFinished(async () => {
    for (const step of undo.reverse()) await step();
  });

  if (!databaseUrl) {
    databaseUrl = await createDatabase();
    undo.push(() => dropDatabase(databaseUrl));
  }
  const input = { redisPrefix: `t${randomBytes(6).toString("hex")}`, ...given };
  const config = resolveConfig(input);
  const folder = await mkdtemp(join(tmpdir(), "worthit-test-"));
  undo.push(() => rm(folder, { recursive: true, force: true }));
  const flows = input.flows?.filter((flow) => typeof flow === "string");
  await writeFile(
    join(folder, "worthit.config.json"),
    JSON.stringify({ ...input, flows: flows?.length ? flows : undefined, ...forCommands }),
  );

  const log = createLog(process.env.WORTHIT_LOG_LEVEL ?? "silent");
  const open = (config) => openSystem({ config, log, databaseUrl, redisUrl, poolSize });
  const system = await open(config);
  undo.push(system.close);
  await requireMode(system, "simulated");

  const examples = [...config.flows.values()].flatMap((flow) => flow.examples ?? []);
  const simulator = await startSimulator({ examples, record: true, batchMs: 50, ...simulatorOptions });
  simulator.script(script);
  const running = [];
  // The simulator goes first, so that a call which a test left hanging does not keep a worker from stopping.
  undo.push(() => Promise.all([simulator.close(), ...running.map((role) => role.stop())]));

  const env = {
    ...simulator.env,
    WORTHIT_SIMULATOR_URL: simulator.url,
    DATABASE_URL: databaseUrl,
    REDIS_URL: redisUrl,
    WORTHIT_INGEST_TOKEN: "ingest-token",
  };
  const { redis, keys, db } = system;

  const site = {
    system,
    simulator,
    env,
    folder,
    sql: db.sql,

    /** Starts roles in this process, on connections of their own, and with `changes` on another config. */
    async run(
      roles = ["ingest", "fast", "expensive", "nightly"],
      { changes, env: ownEnv = env, concurrency } = {},
    ) {
      const own = await open(changes ? resolveConfig({ ...input, ...changes }) : config);
      const http = { host: "127.0.0.1", port: 0, token: env.WORTHIT_INGEST_TOKEN };
      const start = (role) =>
        role === "ingest"
          ? startIngest(own, http)
          : prepareWorker(role, own.config, ownEnv, concurrency)(own);
      const parts = await Promise.all([...roles.map(start), startSweep(own)]);
      let stopped = null;
      const stop = () => (stopped ??= Promise.all(parts.map((part) => part.stop())).then(own.close));
      running.push({ stop });
      return { stop, url: parts.find((part) => part.url)?.url };
    },

    async spawn(args, ownEnv = {}) {
      const role = await launchRole(args, { cwd: folder, env: { ...env, ...ownEnv } });
      running.push({ stop: () => role.signal("SIGKILL") });
      return role;
    },

    cli: (args, { env: ownEnv = {}, input } = {}) =>
      launch(args, { cwd: folder, env: { ...env, ...ownEnv }, input }).ended,

    /** Runs a command that must succeed, and parses its JSON Lines. */
    async json(...args) {
      const { code, stdout, stderr } = await site.cli([...args, "--json"]);
      expect(code, stderr).toBe(0);
      return jsonLines(stdout);
    },

    /** Adds events, or raw text, to the stream, as a platform does. */
    push: (...events) =>
      Promise.all(
        events.map((event) =>
          redis.xadd(
            keys.events,
            "*",
            "event",
            typeof event === "string" || Buffer.isBuffer(event) ? event : JSON.stringify(event),
          ),
        ),
      ),

    /** Waits until the case is in the state, and returns its whole view. */
    reaches: (id, state) =>
      until(async () => {
        // The whole view is costly to build, and the tests share the machine's cores with what they wait for.
        const [row] = await db.sql`select state, fault from worthit.cases where event_id = ${escapeText(id)}`;
        expect(row?.state, `case ${id}${row?.fault ? `, with the fault: ${row.fault}` : ""}`).toBe(state);
        const view = await caseView(system, id);
        expect(view?.state).toBe(state);
        return view;
      }),

    /** Waits until there are that many cases and none is active, and returns how many are in each state. */
    rests: (count, timeout) =>
      until(async () => {
        const rows = await db.sql`select state, count(*) from worthit.cases group by state`;
        const states = Object.fromEntries(rows.map((row) => [row.state, row.count]));
        expect(states).not.toHaveProperty("active");
        expect(rows.reduce((sum, row) => sum + row.count, 0)).toBe(count);
        return states;
      }, timeout),

    case: (id) => caseView(system, id),
    cases: (filter) => collect(caseSummaries(system, filter)),
    inbox: () => collect(inboxItems(system)),
    ledger: (filter) => collect(ledgerViews(system, filter)),
    decide: (id, verdict = {}) => decide(system, id, { approved: true, by: "operator", ...verdict }),

    /** What is on the outcomes stream once the outbox is empty, each outcome once. */
    async outcomes(caseId) {
      await until(async () =>
        expect(
          await db.sql`select from worthit.outcomes where published_at is null union all select from worthit.republishing`,
        ).toHaveLength(0),
      );
      const all = (await redis.xrange(keys.outcomes, "-", "+")).map(([, [, event]]) => JSON.parse(event));
      const once = [...new Map(all.map((outcome) => [outcome.id, outcome])).values()];
      if (caseId === undefined) return once;
      // Two processes can publish one case's outcomes, in either order.
      return once.filter(({ data }) => data.caseId === caseId).sort((a, b) => a.data.seq - b.data.seq);
    },

    alerts: async () =>
      (await site.outcomes()).filter(({ type }) => type === "alert.raised").map(({ data }) => data),

    async night() {
      await beginNight(system);
      await until(async () => expect(await nightStatus(system)).toMatchObject({ night: null }));
    },

    /** Sets this database's clock, which runs on from there. Live workers stay alive across the jump. */
    async setClock(time) {
      const aheadMs = new Date(time).getTime() - Date.now();
      await db.sql.begin(async (sql) => {
        await sql`update worthit.workers set alive_until = alive_until + (${new Date(time)}::timestamptz - worthit.now())`;
        await sql.unsafe(`create or replace function worthit.now() returns timestamptz language sql stable as
          $$ select date_trunc('milliseconds', statement_timestamp()) + (${aheadMs}) * interval '1 ms' $$`);
      });
    },

    async skip(length) {
      await site.setClock(later(await nowIn(db.sql), toMs(length)));
    },

    calls: (provider) => simulator.bill().calls.filter((call) => call.provider === provider),

    /** No hold is open, the audit passes, and the ledger equals the simulator's bill, or covers it where some is presumed. */
    async expectBalanced({ exact = true } = {}) {
      await until(async () =>
        expect(await db.sql`select id from worthit.holds where state = 'open'`).toHaveLength(0),
      );
      expect((await audit(db.read)).filter(({ faults }) => faults > 0)).toEqual([]);
      const rows = await site.ledger();
      const bill = simulator.bill();
      if (exact) expect(sumOf(rows)).toBe(bill.totalUsd);
      for (const [holdId, own] of groupBy(bill.calls, "holdId")) {
        const booked = sumOf(rows.filter((row) => row.holdId === holdId));
        expect(new Big(booked).gte(sumOf(own)), `hold ${holdId} is booked at ${booked}`).toBe(true);
      }
    },
  };
  return site;
}

function groupBy(items, field) {
  const groups = new Map();
  for (const item of items) groups.set(item[field], [...(groups.get(item[field]) ?? []), item]);
  return groups;
}
