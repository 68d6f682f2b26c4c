import { listDeliveries, logAction, retryDeliveries, type Store } from "@worthit/cases";
import { z } from "zod";
import { answers } from "../shapes/common.ts";
import { Deliveries } from "../shapes/controls.ts";
import type { Api } from "./api.ts";

const MAX_LISTED = 50;

export function deliveryRoutes(api: Api, store: Store): void {
  api.get(
    "/deliveries",
    {
      schema: { summary: "The latest deliveries that failed, or are failing", response: answers(Deliveries) },
    },
    async () => {
      const latest: Deliveries = [];
      for await (const delivery of listDeliveries(store, ["failed", "pending"])) {
        if (delivery.error && latest.push(delivery) === MAX_LISTED) break;
      }
      return latest;
    },
  );

  api.post(
    "/deliveries/retry",
    {
      schema: {
        summary: "Send one outcome's failed deliveries again, or with no id all of them",
        body: z.strictObject({ id: z.uuid().optional() }),
        response: answers(z.object({ retried: z.number() })),
      },
    },
    async ({ body: { id }, operator }) => {
      const retried = (await retryDeliveries(store, id ? [id] : undefined)).length;
      await logAction(store.db.sql, operator.name, "retry_deliveries", { retried });
      return { retried };
    },
  );
}
