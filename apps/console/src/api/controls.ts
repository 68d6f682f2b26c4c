import {
  available,
  beginNight,
  deferredByReason,
  latestActions,
  logAction,
  raiseBudget,
  readProviders,
  recallDeferred,
  type System,
  saveProvider,
  takeBackRaise,
  today,
} from "@worthit/cases";
import { limitOf } from "@worthit/ledger";
import { z } from "zod";
import { Problem } from "../problem.ts";
import { answers, Decimal, Done } from "../shapes/common.ts";
import { Actions } from "../shapes/controls.ts";
import { BudgetName, ProviderName } from "../shapes/overview.ts";
import type { Api } from "./api.ts";

const Raise = z.strictObject({
  budget: BudgetName,
  usd: z.string().regex(/^(?=.*[1-9])\d{1,6}(\.\d{1,6})?$/, 'expected dollars above zero, such as "2.50"'),
  runDeferred: z.boolean().default(true).describe("Run at once what was deferred for want of money"),
});

const ACTIONS_SHOWN = 50;

export function controlRoutes(api: Api, system: System): void {
  const { db } = system;

  api.post(
    "/budgets/raise",
    {
      schema: {
        summary: "Add to a daily budget, for today only",
        body: Raise,
        response: answers(z.object({ recalled: z.number().describe("Deferred cases that try again now") })),
      },
    },
    async ({ body: { budget, usd, runDeferred }, operator }) => {
      const day = await today(system);
      if (limitOf(`${budget}/${day}`, system.rules) === null)
        throw new Problem("invalid", `budgets.${budget}.day sets no limit, so there is none to raise.`);
      await db.transaction(async ({ sql }) => {
        await raiseBudget(sql, budget, day, usd);
        await logAction(sql, operator.name, "raise_budget", { budget, day, usd });
      });
      if (!runDeferred) return { recalled: 0 };
      return { recalled: budget === "nightly" ? await reopenNight(system) : await recallDeferred(system) };
    },
  );

  api.post(
    "/budgets/take-back",
    {
      schema: {
        summary: "Take back today's raise of a budget, as far as it is not spent or held",
        body: Raise.pick({ budget: true }),
        response: answers(z.object({ usd: Decimal })),
      },
    },
    async ({ body: { budget }, operator }) => {
      const day = await today(system);
      return db.transaction(async ({ sql }) => {
        const usd = await takeBackRaise(sql, budget, day, system.rules);
        if (usd === "0") throw new Problem("conflict", "No part of a raise is left to take back.");
        await logAction(sql, operator.name, "take_back_raise", { budget, day, usd });
        return { usd };
      });
    },
  );

  api.post(
    "/providers/pause",
    {
      schema: {
        summary: "Pause a provider, or open it again, whatever closed it",
        body: z.strictObject({ provider: ProviderName, paused: z.boolean() }),
        response: answers(Done),
      },
    },
    ({ body: { provider, paused }, operator }) =>
      db.transaction(async ({ sql }) => {
        if (!system.config.providers.some(({ name }) => name === provider))
          throw new Problem("invalid", "The config has no such provider.");
        for (const { name } of await readProviders(sql))
          if (name.startsWith(`${provider}:`)) await saveProvider(sql, available(name));
        await saveProvider(sql, { ...available(provider), closedFor: paused ? "paused" : null });
        await logAction(sql, operator.name, paused ? "pause_provider" : "resume_provider", { provider });
        return { ok: true as const };
      }),
  );

  api.post(
    "/night/start",
    { schema: { summary: "Start the night's run now", response: answers(Done) } },
    async ({ operator }) => {
      await beginNight(system);
      await logAction(db.sql, operator.name, "start_night");
      return { ok: true as const };
    },
  );

  api.get(
    "/actions",
    { schema: { summary: "Who used which control, newest first", response: answers(Actions) } },
    async () =>
      (await latestActions(db.sql, ACTIONS_SHOWN)).map((row) => ({ ...row, at: row.at.toISOString() })),
  );
}

/** Only the night can spend its own budget. */
async function reopenNight(system: System): Promise<number> {
  const waiting = await deferredByReason(system.db.sql);
  await beginNight(system);
  return waiting.reduce((sum, { cases }) => sum + cases, 0);
}
