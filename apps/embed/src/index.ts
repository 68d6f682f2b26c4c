import { setTimeout as sleep } from "node:timers/promises";
import type { CaseRow, Intake, Stoppable, System } from "@worthit/cases";
import {
  caseView,
  DecisionInput,
  decide,
  declined,
  escapeText,
  openIntake,
  openSystem,
} from "@worthit/cases";
import type { Accepts } from "@worthit/flow";
import { blameCase, ConfigError, describeIssues, toMs } from "@worthit/flow";
import { startIngest } from "@worthit/ingest";
import { QUEUES } from "@worthit/ledger";
import type { NewEvent, WorthitConfig } from "@worthit/sdk";
import { resolveConfig } from "@worthit/sdk/config";
import { producerOver } from "@worthit/sdk/producer";
import { createLog } from "@worthit/telemetry";
import { watchDrift } from "@worthit/tuning";
import { prepareWorker, startSweep } from "@worthit/worker";
import type { EmbeddedRole, EmbedOptions, Worthit } from "./types.ts";

export type * from "./types.ts";

const ALL_ROLES: EmbeddedRole[] = ["ingest", ...QUEUES];
const POLL_MS = { first: 10, most: 500 };

/** Checks the config at once, and connects when it is first used. */
export function createWorthit(given: WorthitConfig, options: EmbedOptions): Worthit {
  const { databaseUrl, redisUrl, env = process.env, logLevel = "warn" } = options;
  if (!databaseUrl || !redisUrl) throw new ConfigError("createWorthit needs both databaseUrl and redisUrl.");
  const config = resolveConfig(given, undefined, env);
  const log = createLog(logLevel);
  let connection: Promise<{ system: System; intake: Intake }> | undefined;
  const started = new Map<EmbeddedRole | "sweep" | "drift", Promise<Stoppable>>();

  function connect(): NonNullable<typeof connection> {
    connection ??= openSystem({ config, log, databaseUrl, redisUrl }).then(
      (system) => ({ system, intake: openIntake(system) }),
      (error) => {
        connection = undefined;
        throw error;
      },
    );
    return connection;
  }

  const producer = producerOver(async (body) => (await connect()).intake({ body }));
  const getCase: Worthit["getCase"] = async (caseId) => caseView((await connect()).system, caseId);
  const onUncaught = uncaughtErrorHandler();

  async function stop(): Promise<void> {
    const roles = [...started.values()];
    started.clear();
    await Promise.allSettled(roles.map(async (role) => (await role).stop()));
    process.off("uncaughtException", onUncaught);
    const closing = connection;
    connection = undefined;
    await closing?.then(
      ({ system }) => system.close(),
      () => {},
    );
  }

  return {
    ...producer,
    stop,
    getCase,
    send: (flow: Accepts<unknown>, event: object = flow) => producer.send(flow, event as NewEvent<unknown>),

    async start(roles = ALL_ROLES) {
      const unknown = roles.find((role) => !ALL_ROLES.includes(role));
      if (unknown)
        throw new ConfigError(`There is no role "${unknown}". There are: ${ALL_ROLES.join(", ")}.`);
      const starters = new Map<EmbeddedRole | "sweep" | "drift", (system: System) => Promise<Stoppable>>([
        ["sweep", (system) => startSweep(system, env)],
        ["drift", async (system) => watchDrift(system)],
      ]);
      for (const role of roles.filter((role) => !started.has(role)))
        starters.set(
          role,
          role === "ingest" ? (system) => startIngest(system, null) : prepareWorker(role, config, env),
        );

      const { system } = await connect();
      if (started.size === 0) process.on("uncaughtException", onUncaught);
      for (const [name, start] of starters) if (!started.has(name)) started.set(name, start(system));
      await Promise.all(started.values()).catch((error) => stop().then(() => Promise.reject(error)));
    },

    async decide(caseId, { roles, ...decision }) {
      const { data: input, error } = DecisionInput.safeParse(decision);
      if (error) return declined("invalid", describeIssues(error.issues));
      return decide((await connect()).system, caseId, input, roles);
    },

    async waitForCase(caseId, { state = "done", timeout = "1m", signal } = {}) {
      const endsAtMs = Date.now() + toMs(timeout);
      const { system } = await connect();
      for (let pauseMs = POLL_MS.first; ; pauseMs = Math.min(1.5 * pauseMs, POLL_MS.most)) {
        const [row] = await system.db.sql<Pick<CaseRow, "state" | "fault">[]>`
          select state, fault from worthit.cases where event_id = ${escapeText(caseId)}`;
        const view =
          row && (row.fault || [state, "done"].flat().includes(row.state)) && (await getCase(caseId));
        if (view) return view;
        if (Date.now() >= endsAtMs)
          throw new Error(
            `After ${timeout}, case ${JSON.stringify(caseId)} ${row ? `is still ${row.state}` : "does not exist"}.`,
          );
        await sleep(pauseMs, undefined, { signal });
      }
    },
  };
}

const handlers = new WeakSet<object>();

/** An error that escapes a flow belongs to its case. Any other is left to the host's own handler, or ends the process as it would have. */
function uncaughtErrorHandler(): (error: Error) => void {
  function handler(error: Error): void {
    if (blameCase(error) || process.listeners("uncaughtException").some((other) => !handlers.has(other)))
      return;
    console.error(error);
    process.exit(1);
  }
  handlers.add(handler);
  return handler;
}
