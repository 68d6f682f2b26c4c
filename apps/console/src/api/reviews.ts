import { addComment, escapeText, followUp, markWrong, noSuchCase, type System } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";
import { z } from "zod";
import { requireOwnCase } from "../access/tenants.ts";
import { Problem, unlessDeclined } from "../problem.ts";
import { answers, CaseId, Done } from "../shapes/common.ts";
import type { Api } from "./api.ts";

const config = { needs: "approver", byTenant: true } as const;
const Written = z.strictObject({ id: CaseId, text: z.string().trim().min(1, "is empty").max(20_000) });

/** What a person does about a case apart from deciding it. */
export function reviewRoutes(api: Api, system: System): void {
  const { db } = system;

  api.post(
    "/cases/comment",
    {
      config,
      schema: { summary: "Leave a note that only operators see", body: Written, response: answers(Done) },
    },
    async ({ body: { id, text }, operator }) => {
      await requireOwnCase(system, operator, id);
      if (await addComment(db.sql, id, operator.name, text)) return { ok: true as const };
      throw new Problem("not_found", noSuchCase(id).message);
    },
  );

  api.post(
    "/cases/follow-up",
    {
      config,
      schema: { summary: "Write to the subject of a finished case", body: Written, response: answers(Done) },
    },
    async ({ body: { id, text }, operator }) => {
      await requireOwnCase(system, operator, id);
      return unlessDeclined(await followUp(system, id, { by: operator.name, text }));
    },
  );

  api.post(
    "/cases/wrong",
    {
      config,
      schema: {
        summary: "Mark an automatic reply as wrong, which gives back its saved minutes",
        body: z.strictObject({ id: CaseId }),
        response: answers(Done),
      },
    },
    async ({ body: { id }, operator }) => {
      await requireOwnCase(system, operator, id);
      return unlessDeclined(await markWrong(system, id, operator.name));
    },
  );

  api.post(
    "/reviews",
    {
      config,
      schema: {
        summary: "Mark a flagged reply as read",
        body: z.strictObject({ id: CaseId }),
        response: answers(Done),
      },
    },
    async ({ body: { id }, operator }) => {
      await requireOwnCase(system, operator, id);
      if (await markReviewed(db.sql, id, operator.name)) return { ok: true as const };
      throw new Problem("not_found", `There is no case ${JSON.stringify(id)} with a flagged reply.`);
    },
  );
}

/** False if the case has no flagged reply. The first reader is the one who is remembered. */
async function markReviewed(sql: Sql, eventId: string, operator: string): Promise<boolean> {
  const flagged = await sql`
    with flagged as (select id from worthit.cases where event_id = ${escapeText(eventId)} and review),
    marked as (
      insert into worthit.reviews (case_id, operator) select id, ${operator} from flagged on conflict do nothing
    )
    select from flagged`;
  return flagged.length > 0;
}
