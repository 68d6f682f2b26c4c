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
} from "@worthit/cases";
import { z } from "zod";
import { Problem, unlessDeclined } from "../problem.ts";
import { TagProgress } from "../shapes/cases.ts";
import { answers, CaseId } from "../shapes/common.ts";
import type { Api } from "./api.ts";

const TAGS_SHOWN = 5;
const config = { needs: "approver" as const };
const { reason } = Cancellation.shape;

export function openCaseRoutes(api: Api, system: System): void {
  const { db } = system;
  const intake = openIntake(system);

  api.get(
    "/progress",
    {
      schema: {
        summary: "How far the cases with a tag have come, and their cost. With no tag, the latest tags.",
        querystring: z.object({ tag: z.string().optional() }),
        response: answers(z.array(TagProgress)),
      },
    },
    async ({ query: { tag } }) =>
      Promise.all(
        (tag ? [tag] : await recentTags(db.sql, TAGS_SHOWN)).map((each) => progressOf(system, each)),
      ),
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
        }),
        response: answers(z.object({ id: z.string(), status: z.enum(["accepted", "duplicate"]) })),
      },
    },
    async ({ body: { id = randomUUID(), ...data }, operator }) => {
      const receipt = await intake({ event: { id, type: SIGNAL, data } });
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
          z.strictObject({ tag: z.string().min(1), reason }),
        ]),
        response: answers(z.object({ cancelled: z.number() })),
      },
    },
    async ({ body, operator }) => {
      const cancellation = { by: operator.name, reason: body.reason };
      if ("id" in body) return unlessDeclined(await cancelCase(system, body.id, cancellation));
      const cancelled = await cancelTag(system, body.tag, cancellation);
      await logAction(db.sql, operator.name, "cancel_tag", { cancelled });
      return { cancelled };
    },
  );
}
