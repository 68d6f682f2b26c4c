import { DELIVERY_STATES, type DeliveryState, listDeliveries } from "@worthit/cases";
import { Option } from "commander";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { printList, timeIn } from "../print/output.ts";

export const deliveries = command(
  "deliveries",
  "list what was sent to the webhook and the alerts URL, newest first",
  "deliveries --state failed",
)
  .addOption(new Option("--state <state>", "only those in this state").choices(DELIVERY_STATES))
  .addOption(jsonOption())
  .action(({ state, json }: { state?: DeliveryState; json?: boolean }) =>
    withReader(deliveries, (store) =>
      printList(store, listDeliveries(store, state && [state]), {
        json,
        empty: state ? `No delivery is ${state}.` : "There are no deliveries.",
        columns: {
          outcome: (row) => row.id,
          to: (row) => row.destination,
          type: (row) => row.type,
          case: (row) => row.caseId,
          state: (row) => row.state,
          "attempts>": (row) => row.attempts,
          next: (row) => row.nextAttemptAt && timeIn(store.rules.timeZone, row.nextAttemptAt),
          error: (row) => row.error,
        },
      }),
    ),
  );
