import type { Books } from "@worthit/engine/runtime";
import { labelCase } from "@worthit/tuning";
import { z } from "zod";
import { unlessDeclined } from "../problem.ts";
import { Sample } from "../shapes/calibration.ts";
import { answers, CaseId, Done } from "../shapes/common.ts";
import { sampleOf } from "../views/case.ts";
import type { Api } from "./api.ts";

const CASES_OFFERED = 10;

export function labelRoutes(api: Api, books: Books): void {
  api.get(
    "/labels",
    {
      schema: {
        summary: "The oldest sampled cases that wait for a label, without what was decided",
        response: answers(Sample),
      },
    },
    () => sampleOf(books, CASES_OFFERED),
  );

  api.post(
    "/labels",
    {
      config: { needs: "approver" },
      schema: {
        summary: "Label a case with yes or no for each gate of its flow",
        body: z.strictObject({ id: CaseId, answers: z.record(z.string(), z.boolean()) }),
        response: answers(Done.extend({ counts: z.boolean().describe("False if the case was not sampled") })),
      },
    },
    async ({ body, operator }) =>
      unlessDeclined(await labelCase(books, body.id, { answers: body.answers, by: operator.name })),
  );
}
