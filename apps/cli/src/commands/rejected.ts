import type { Books } from "@worthit/engine/runtime";
import { listRejections, type RejectionRow } from "@worthit/store";
import { withBooks } from "../context.ts";
import { command, jsonOption } from "../options.ts";
import { clipped, timeIn } from "../print/output.ts";
import { printList } from "../print/table.ts";

export const rejected = command(
  "rejected",
  "list the events that were not accepted; --json has their text",
  "rejected",
)
  .addOption(jsonOption())
  .action(({ json }: { json?: boolean }) =>
    withBooks(rejected, (books) =>
      printList(books, rejections(books), {
        json,
        empty: "No event has been rejected.",
        columns: {
          received: (row) => timeIn(books.terms.timeZone, row.receivedAt.toISOString()),
          id: (row) => row.eventId,
          reason: (row) => clipped(row.reason, 200),
        },
      }),
    ),
  );

async function* rejections({ db }: Books): AsyncIterable<RejectionRow> {
  for await (const page of listRejections(db.read)) yield* page;
}
