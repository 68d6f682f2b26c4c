import { nowIn, readBesideJournal } from "@worthit/store";
import { type Books, isSimulated } from "../books.ts";
import { envelopeOf } from "../envelope.ts";
import { caseView } from "../views/case-views.ts";
import type { Holdings } from "./holdings.ts";

/** The subject's copy: one JSON document, in pieces, so that only one case is in memory at a time. */
export async function* exportOf(books: Books, holdings: Holdings): AsyncIterable<string> {
  const { subject, rejections, entries, records } = holdings;
  const simulated = isSimulated(books);
  const head = {
    subject,
    exportedAt: await nowIn(books.db.sql),
    simulated,
    rejectedEvents: rejections.map(({ receivedAt, reason, body }) => ({ receivedAt, reason, body })),
    streamEvents: entries.map(({ body }) => ({ body })),
    records,
  };
  yield `${JSON.stringify(head).slice(0, -1)},"cases":[`;
  for (const [index, { id, eventId }] of holdings.cases.entries()) {
    const [view, { outcomes, label }] = await Promise.all([
      caseView(books, eventId),
      readBesideJournal(books.db.sql, id),
    ]);
    const whole = { ...view, label, outcomes: outcomes.map((outcome) => envelopeOf(outcome, simulated)) };
    yield `${index > 0 ? "," : ""}${JSON.stringify(whole)}`;
  }
  yield "]}\n";
}
