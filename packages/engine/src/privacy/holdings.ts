import {
  casesOfSubject,
  countUnsent,
  type Erasable,
  type KeptRecord,
  type KeptRejection,
  recordsOfSubject,
  rejectionsAbout,
} from "@worthit/store";
import { parseEvent } from "../intake/parse-event.ts";
import type { System } from "../system.ts";
import { mentions, spellingsOf } from "./mentions.ts";
import { type Entry, eventsOnStream } from "./streams.ts";

/** All that is kept about one subject. */
export interface Holdings {
  subject: string;
  cases: Erasable[];
  rejections: KeptRejection[];
  /** Still on the events stream, whether or not ingest has read them. */
  entries: Entry[];
  records: KeptRecord[];
  unsentOutcomes: number;
}

export async function findHoldings(system: System, subject: string): Promise<Holdings> {
  const { sql } = system.db;
  const cases = await casesOfSubject(sql, subject);
  const eventIds = cases.map(({ eventId }) => eventId);
  const ownIds = new Set<string | null>(eventIds);
  const isTheirs = (event: Pick<Entry, "eventId" | "subject" | "body">): boolean =>
    event.subject === null
      ? ownIds.has(event.eventId) || mentions(event.body, subject)
      : event.subject === subject;

  // The stream first, so that an event which ingest rejects meanwhile is found in one place or the other.
  const entries = await eventsOnStream(
    system,
    (entry) => isTheirs(entry) && (ownIds.has(entry.eventId) || !isAboutNobody(system, entry)),
  );
  const rejections: KeptRejection[] = [];
  for await (const rejection of rejectionsAbout(sql, { subject, eventIds, texts: spellingsOf(subject) }))
    if (isTheirs(rejection)) rejections.push(rejection);

  const [records, unsentOutcomes] = await Promise.all([
    recordsOfSubject(sql, subject),
    countUnsent(
      sql,
      cases.map(({ id }) => id),
    ),
  ]);
  return { subject, cases, rejections, entries, records, unsentOutcomes };
}

/** A sound event with no subject is work that must not be lost, whomever it mentions. */
function isAboutNobody({ config }: System, { eventId, subject, body }: Entry): boolean {
  if (subject !== null || eventId === null) return false;
  return "eventId" in parseEvent(config.flows, JSON.parse(body), Buffer.byteLength(body));
}

export interface Tally {
  cases: number;
  /** These two are among `cases`. */
  openCases: number;
  unansweredDangers: number;
  unsentOutcomes: number;
  rejectedEvents: number;
  streamEvents: number;
  records: number;
}

export function tallyOf({ cases, rejections, entries, records, unsentOutcomes }: Holdings): Tally {
  return {
    cases: cases.length,
    openCases: cases.filter(({ state }) => state !== "done").length,
    unansweredDangers: cases.filter(({ unansweredDanger }) => unansweredDanger).length,
    unsentOutcomes,
    rejectedEvents: rejections.length,
    streamEvents: entries.length,
    records: records.length,
  };
}
