import { randomUUID } from "node:crypto";
import type { System } from "@worthit/cases";
import {
  Cancellation,
  cancelCase,
  cancelTag,
  logAction,
  openIntake,
  progressOf,
  recentTags,
  SIGNAL,
  TenantName,
  tenantOfCase,
} from "@worthit/cases";
import { z } from "zod";
import { OfTenant, requireOwnCase, scopeOf } from "../access/tenants.ts";
import { Problem, unlessDeclined } from "../problem.ts";
import { TagProgress } from "../shapes/cases.ts";
import { answers, CaseId } from "../shapes/common.ts";
import type { Api } from "./api.ts";

const TAGS_SHOWN = 5;
const config = { needs: "approver", byTenant: true } as const;
const { reason } = Cancellation.shape;

export function openCaseRoutes(api: Api, system: System): void {
  const { db } = system;
  const intake = openIntake(system);

  api.get(
    "/progress",
    {
      config: { byTenant: true },
      schema: {
        summary: "How far the cases with a tag have come, and their cost. With no tag, the latest tags.",
        querystring: OfTenant.extend({ tag: z.string().optional() }),
        response: answers(z.array(TagProgress)),
      },
    },
    async ({ query: { tag, tenant }, operator }) => {
      const scope = scopeOf(operator, tenant);
      return Promise.all(
        (tag ? [tag] : await recentTags(db.sql, TAGS_SHOWN, scope)).map((each) =>
          progressOf(system, each, scope),
        ),
      );
    },
  );

  api.post(
    "/signals",
    {
      config,
      schema: {
        summary: "Send a signal to a case. Give it an id of its own, and sending it again does nothing.",
        body: z.strictObject({
          id: CaseId.optional(),
          caseId: CaseId,
          name: z.string(),
          value: z.unknown().optional(),
          tenant: TenantName.optional().describe("Needed for a case that does not exist yet"),
        }),
        response: answers(z.object({ id: z.string(), status: z.enum(["accepted", "duplicate"]) })),
      },
    },
    async ({ body: { id = randomUUID(), tenant: named, ...data }, operator }) => {
      const ofCase = await tenantOfCase(db.sql, data.caseId);
      if (ofCase !== undefined) await requireOwnCase(system, operator, data.caseId);
      const receipt = await intake({
        event: { id, tenant: named ?? ofCase, type: SIGNAL, data },
        scope: operator.tenants,
      });
      if (receipt.status === "rejected") throw new Problem("invalid", receipt.reason);
      await logAction(db.sql, operator.name, "signal_case", { id: data.caseId });
      return receipt;
    },
  );

  api.post(
    "/cases/cancel",
    {
      config,
      schema: {
        summary: "End one open case, or every one with a tag, and their children",
        body: z.union([
          z.strictObject({ id: CaseId, reason }),
          z.strictObject({ tag: z.string().min(1), ...OfTenant.shape, reason }),
        ]),
        response: answers(z.object({ cancelled: z.number() })),
      },
    },
    async ({ body, operator }) => {
      const cancellation = { by: operator.name, reason: body.reason };
      if ("id" in body) {
        await requireOwnCase(system, operator, body.id);
        return unlessDeclined(await cancelCase(system, body.id, cancellation));
      }
      const cancelled = await cancelTag(system, body.tag, cancellation, scopeOf(operator, body.tenant));
      await logAction(db.sql, operator.name, "cancel_tag", { cancelled });
      return { cancelled };
    },
  );
}
