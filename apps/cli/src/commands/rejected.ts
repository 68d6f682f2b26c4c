import { listRejections, type RejectionRow, type Store } from "@worthit/cases";
import { withReader } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { clipped, printList, tenantColumn, timeIn } from "../print/output.ts";

export const rejected = command(
  "rejected",
  "list the events that were not accepted; --json has their text",
  "rejected",
)
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withReader(rejected, (store) =>
      printList(store, rejections(store), {
        json,
        empty: "No event has been rejected.",
        columns: {
          received: (row) => timeIn(store.rules.timeZone, row.receivedAt.toISOString()),
          ...tenantColumn(store),
          id: (row) => row.eventId,
          reason: (row) => clipped(row.reason, 200),
        },
      }),
    ),
  );

async function* rejections({ db }: Store): AsyncIterable<RejectionRow> {
  for await (const page of listRejections(db.read)) yield* page;
}
