import type { CaseRow } from "@worthit/cases";
import { caseSummaries, escapeText, inScope, readCaseFile, type Store, searchCases } from "@worthit/cases";
import { CASE_STATES, ROUTES } from "@worthit/flow";
import { z } from "zod";
import type { Operator } from "../access/operators.ts";
import { requireOwnCase } from "../access/tenants.ts";
import { Problem } from "../problem.ts";
import { Case, CasePage, type CaseSummary } from "../shapes/cases.ts";
import { answers, CaseId } from "../shapes/common.ts";
import { caseOf } from "../views/case.ts";
import type { Api } from "./api.ts";
import { Filter, searchOf } from "./search.ts";

const Search = Filter.extend({
  state: z.enum(CASE_STATES).optional(),
  route: z.enum(ROUTES).optional(),
  parent: CaseId.optional().describe("Only this case's children"),
  review: z.literal("unread").optional().describe("Only flagged replies that nobody has read"),
  before: z.coerce.number().int().optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});

const DRAWN_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf"];

export function caseRoutes(api: Api, store: Store): void {
  api.get(
    "/cases",
    {
      config: { byTenant: true },
      schema: { summary: "Search the cases, newest first", querystring: Search, response: answers(CasePage) },
    },
    ({ query, operator }) => search(store, query, operator),
  );

  // The id is a query parameter, because it can be any text, such as "..", which a path would not carry.
  api.get(
    "/case",
    {
      config: { byTenant: true },
      schema: {
        summary: "One case, with its open question, its exhibits and every step",
        querystring: z.object({ id: CaseId }),
        response: answers(Case),
      },
    },
    async ({ query: { id }, operator }) => {
      await requireOwnCase(store, operator, id);
      const found = await caseOf(store, id);
      if (!found) throw new Problem("not_found", `There is no case ${JSON.stringify(id)}.`);
      return found;
    },
  );

  api.get(
    "/file",
    {
      config: { byTenant: true },
      schema: {
        summary: "One of a case's files, as a download",
        querystring: z.object({ caseId: CaseId, id: z.string().max(64) }),
      },
    },
    async ({ query: { caseId, id }, operator }, reply) => {
      const [row] = await store.db.sql<
        Pick<CaseRow, "id" | "files">[]
      >`select id, files from worthit.cases where event_id = ${escapeText(caseId)} and ${inScope(store.db.sql, operator.tenants)}`;
      const file = row?.files?.find((one) => one.id === id);
      const content = row && file && (await readCaseFile(store.db.sql, row.id, id));
      if (!content) throw new Problem("not_found", "The case has no such file.");
      // Anyone may have sent the file, so the browser must never run it as a page of the console's.
      return reply
        .type(DRAWN_TYPES.includes(file.mediaType) ? file.mediaType : "application/octet-stream")
        .header(
          "content-disposition",
          `attachment; filename*=UTF-8''${encodeURIComponent(file.name.toWellFormed()).replace(/['()*]/g, "_")}`,
        )
        .header("content-security-policy", "sandbox; default-src 'none'")
        .send(content);
    },
  );
}

async function search(store: Store, query: z.infer<typeof Search>, operator: Operator): Promise<CasePage> {
  const { state, route, parent, review, before, limit } = query;
  const found = await searchCases(store.db.read, {
    ...searchOf(store, operator, query),
    state,
    route,
    parent,
    unreviewed: review === "unread",
    beforeId: before,
    limit: limit + 1,
  });
  const page = found.slice(0, limit);
  const cases: CaseSummary[] = [];
  for await (const summary of caseSummaries(store, { eventIds: page.map(({ eventId }) => eventId) }))
    cases.unshift(summary);
  return { cases, next: found.length > limit ? (page.at(-1)?.id ?? null) : null };
}
