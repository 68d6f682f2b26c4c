import { randomUUID } from "node:crypto";
import {
  erasedAmong,
  erasedIdOf,
  erasedTextOf,
  grouped,
  keepRejections,
  type NewCase,
  openCases,
  type Rejection,
  type Tx,
} from "@worthit/store";
import { messageOf } from "../issues.ts";
import type { System } from "../system.ts";
import { namesIn, parseEvent, type Refusal, tooDeep, tooLarge } from "./parse-event.ts";

/** An event as it arrived: as bytes, as text, parsed, or as something that its reader has already given up on. */
export type Delivery = {
  /** Set when the same delivery can be read twice, as a stream entry can. */ id?: string;
} & ({ body: Uint8Array | string } | { event: unknown } | { body: string; reason: string });

export type Receipt =
  | { id: string; status: "accepted" | "duplicate" }
  | { id: string | null; status: "rejected"; field: string | null; reason: string };

/** Resolves once Postgres has the event, as a case or as a rejection. */
export type Intake = (delivery: Delivery) => Promise<Receipt>;

/** Beyond this an event is not even parsed, and only its beginning is kept. */
const MOST_KEPT_BYTES = 16 * 1024 * 1024;

interface Arrival {
  delivery: string;
  body: string;
  event: unknown;
  verdict: NewCase | Refusal;
}

export function openIntake(system: System): Intake {
  const store = grouped(
    (arrivals: Arrival[]) => system.db.transaction((tx) => storeArrivals(tx, arrivals)),
    system.persistence,
    ({ body }) => body.length,
  );
  return (delivery) => store({ delivery: delivery.id ?? randomUUID(), ...read(system, delivery) });
}

function read({ config }: System, delivery: Delivery): Omit<Arrival, "delivery"> {
  const refused = (body: string, reason: string) => ({
    body,
    event: undefined,
    verdict: { field: null, reason },
  });
  if ("reason" in delivery) return refused(delivery.body, delivery.reason);
  if ("event" in delivery) {
    const { event } = delivery;
    const body = stringified(event);
    return {
      body,
      event,
      verdict: tooDeep(event) ?? parseEvent(config.flows, event, Buffer.byteLength(body)),
    };
  }

  const bytes = Buffer.from(delivery.body);
  if (bytes.length > MOST_KEPT_BYTES)
    return refused(bytes.toString("utf8", 0, MOST_KEPT_BYTES), tooLarge(bytes.length).reason);
  let body: string;
  try {
    body = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refused(bytes.toString("latin1"), "The event is not UTF-8 text.");
  }
  try {
    const event: unknown = JSON.parse(body);
    return { body, event, verdict: tooDeep(event) ?? parseEvent(config.flows, event, bytes.length) };
  } catch (error) {
    return refused(body, `The event is not valid JSON: ${messageOf(error)}`);
  }
}

function stringified(event: unknown): string {
  try {
    return JSON.stringify(event) ?? "";
  } catch {
    return "(too deeply nested to be written out)";
  }
}

const REUSED_ID: Refusal = { field: "id", reason: "id: an event with other content already has this id." };

async function storeArrivals(tx: Tx, arrivals: Arrival[]): Promise<Receipt[]> {
  const events = arrivals.flatMap(({ verdict }) => ("eventId" in verdict ? verdict : []));
  const erased = await erasedAmong(
    tx.sql,
    events.map(({ eventId }) => erasedIdOf(eventId)),
  );
  const isNew = ({ eventId }: NewCase): boolean => erased.size === 0 || !erased.has(erasedIdOf(eventId));
  const openings = (await openCases(tx, events.filter(isNew))).values();
  const rejections: Rejection[] = [];

  const receipts = arrivals.map(({ delivery, body, event, verdict }): Receipt => {
    if ("eventId" in verdict) {
      const status = isNew(verdict) ? openings.next().value : "duplicate";
      if (status && status !== "conflict") return { id: verdict.eventId, status };
    }
    const refusal = "eventId" in verdict ? REUSED_ID : verdict;
    const names = namesIn(event);
    rejections.push({ delivery, body, ...names, ...refusal });
    return { id: names.eventId, status: "rejected", ...refusal };
  });
  await keepRejections(tx, await withoutErased(tx, rejections));
  return receipts;
}

async function withoutErased({ sql }: Tx, rejections: Rejection[]): Promise<Rejection[]> {
  const digests = rejections.map(({ eventId, body }) => [
    erasedTextOf(body),
    ...(eventId ? [erasedIdOf(eventId)] : []),
  ]);
  const erased = await erasedAmong(sql, digests.flat());
  return rejections.filter((_, index) => !digests[index]?.some((digest) => erased.has(digest)));
}
