import {
  closeFault,
  DecisionInput,
  decide,
  logAction,
  noSuchCase,
  retryCase,
  type System,
  takeCase,
} from "@worthit/cases";
import { z } from "zod";
import { isOwnCase, requireOwnCase } from "../access/tenants.ts";
import { unlessDeclined } from "../problem.ts";
import { Decision, Inbox, Watch } from "../shapes/cases.ts";
import { answers, CaseId, Done, Fields } from "../shapes/common.ts";
import { DecisionResults } from "../shapes/controls.ts";
import { inboxOf, watchOf } from "../views/inbox.ts";
import { markViewing } from "../views/presence.ts";
import type { Api } from "./api.ts";
import { Filter, searchOf } from "./search.ts";

const MAX_AT_ONCE = 1000;

const Page = Filter.extend({
  limit: z.coerce.number().int().min(1).max(MAX_AT_ONCE).default(200),
  offset: z.coerce.number().int().min(0).max(1e9).default(0),
});

/** A decision always names what was shown, so that nobody releases a proposal which they did not see. */
const Seen = z.object({ id: CaseId, step: z.string(), shown: z.string() });
const { approved, text, amount, minutes } = DecisionInput.shape;
const config = { needs: "approver", byTenant: true } as const;

export function inboxRoutes(api: Api, system: System): void {
  const { db } = system;

  api.get(
    "/inbox",
    {
      config: { byTenant: true },
      schema: {
        summary: "What waits for a person, by urgency and then deadline",
        querystring: Page,
        response: answers(Inbox),
      },
    },
    ({ query, operator }) =>
      inboxOf(system, { ...searchOf(system, operator, query), limit: query.limit, offset: query.offset }),
  );

  api.get(
    "/watch",
    {
      config: { byTenant: true },
      schema: {
        summary: "How many items wait, and the reports of danger that nobody has taken",
        response: answers(Watch),
      },
    },
    ({ operator }) => watchOf(system, operator.tenants),
  );

  api.post(
    "/inbox/presence",
    {
      config,
      schema: {
        summary: "Say which item you have open. It counts for a few seconds.",
        body: z.strictObject({ id: CaseId.nullable() }),
        response: answers(Done),
      },
    },
    async ({ body: { id }, operator }) => {
      if (id !== null) await requireOwnCase(system, operator, id);
      await markViewing(db.sql, operator.name, id);
      return { ok: true as const };
    },
  );

  api.post(
    "/inbox/decide",
    {
      config,
      schema: {
        summary: "Approve or reject one item. 409 if it has changed, or someone else was first.",
        body: z.strictObject({ ...Seen.shape, approved, text, amount, minutes, values: Fields.optional() }),
        response: answers(Decision),
      },
    },
    async ({ body: { id, values, ...input }, operator }) => {
      await requireOwnCase(system, operator, id);
      const given = { ...input, values: DecisionInput.shape.values.parse(values), by: operator.name };
      const { decision, awaits } = unlessDeclined(await decide(system, id, given));
      return { ...decision, awaits };
    },
  );

  api.post(
    "/inbox/decide-together",
    {
      config,
      schema: {
        summary: "Approve or reject several items as proposed. The minutes are shared among them.",
        body: z.strictObject({ items: z.array(Seen).min(1).max(MAX_AT_ONCE), approved, minutes }),
        response: answers(DecisionResults),
      },
    },
    async ({ body, operator }) => {
      const minutes = body.minutes && Number((body.minutes / body.items.length).toFixed(4));
      const decisions: DecisionResults = [];
      for (const { id, ...seen } of body.items) {
        const input = { ...seen, approved: body.approved, minutes, by: operator.name };
        decisions.push({
          id,
          ...((await isOwnCase(system, operator, id)) ? await decide(system, id, input) : noSuchCase(id)),
        });
      }
      return decisions;
    },
  );

  api.post(
    "/inbox/take",
    {
      config,
      schema: {
        summary: "Say that you are dealing with a case, which stops its danger alert from repeating",
        body: z.strictObject({ id: CaseId }),
        response: answers(Done),
      },
    },
    async ({ body: { id }, operator }) => {
      await requireOwnCase(system, operator, id);
      return unlessDeclined(await takeCase(system, id, operator.name));
    },
  );

  api.post(
    "/inbox/retry",
    {
      config,
      schema: {
        summary: "Run a case with a fault again. A restart lets its flow take a new path.",
        body: z.strictObject({ id: CaseId, restart: z.boolean().default(false) }),
        response: answers(Done),
      },
    },
    async ({ body: { id, restart }, operator }) => {
      await requireOwnCase(system, operator, id);
      const done = unlessDeclined(await retryCase(system, id, { restart }));
      await logAction(db.sql, operator.name, restart ? "restart_case" : "retry_case", { id });
      return done;
    },
  );

  api.post(
    "/inbox/close",
    {
      config,
      schema: {
        summary: "End a case with a fault, with your own reply or with none",
        body: z.strictObject({ id: CaseId, text, minutes }),
        response: answers(Done),
      },
    },
    async ({ body: { id, ...ending }, operator }) => {
      await requireOwnCase(system, operator, id);
      return unlessDeclined(await closeFault(system, id, { ...ending, by: operator.name }));
    },
  );
}
