import { randomUUID } from "node:crypto";
import { isObject, messageOf } from "@worthit/flow";
import type { Config } from "../config.ts";
import type { Tx } from "../postgres/database.ts";
import { grouped } from "../postgres/group-commit.ts";
import type { System } from "../system.ts";
import type { TenantScope } from "../tenants/scope.ts";
import { erasedAmong, erasedIdOf, erasedTextOf, ownersOfErased } from "./erased-events.ts";
import { openCases } from "./open-cases.ts";
import type { Addressed } from "./parse-event.ts";
import {
  type EventRefusal,
  MAX_BYTES_WITH_FILES,
  type NewCase,
  namesIn,
  ownIdPrefix,
  parseEvent,
  tenantOf,
  tooDeep,
  tooLarge,
} from "./parse-event.ts";
import type { Rejection } from "./rejections.ts";
import { keepRejections } from "./rejections.ts";
import { deliverToCases } from "./signals.ts";

/** An event as it arrived: as bytes, as text, parsed, or as something that its reader has already given up on. */
export type IncomingEvent = {
  /** Set when the same arrival can be read twice, as a stream entry can. */
  id?: string;
  /** The only tenants that its sender may send for. */
  scope?: TenantScope;
} & ({ body: Uint8Array | string } | { event: unknown } | { body: string; reason: string });

export type Receipt =
  | { id: string; status: "accepted" | "duplicate" }
  | { id: string | null; status: "rejected"; field: string | null; reason: string };

/** Resolves once Postgres has the event, as a case or as a rejection. */
export type Intake = (incoming: IncomingEvent) => Promise<Receipt>;

/** Of a rejected event that is longer, only the beginning is kept. */
const MAX_KEPT_BYTES = 16 * 1024 * 1024;

interface Arrival {
  arrivalId: string;
  scope: TenantScope;
  body: string;
  event: unknown;
  parsed: NewCase | Addressed | EventRefusal;
}

export function openIntake(system: System): Intake {
  const openLane = (): ((arrival: Arrival) => Promise<Receipt>) =>
    grouped(
      (arrivals: Arrival[]) =>
        system.db.transaction((tx) => storeArrivals(tx, arrivals, system.config), "once"),
      system.retries,
      ({ body }) => body.length,
    );
  const [store, storeCancel] = [openLane(), openLane()];
  const prefix = ownIdPrefix(system.installation.id);
  const ownId = { field: "id", reason: `id: one that begins with "${prefix}" is worthit's own.` };
  let lastStored: Promise<unknown> = Promise.resolve();
  let lastCancel: Promise<unknown> = Promise.resolve();

  return (incoming) => {
    const arrival = {
      arrivalId: incoming.id ?? randomUUID(),
      scope: incoming.scope,
      ...readEvent(system.config, incoming),
    };
    const { parsed } = arrival;
    // A cancel may end thousands of children, so cancels have transactions of their own. Each waits for the events
    // that came before it, since its case may be among them, and a signal waits for the cancels that came before it.
    if ("order" in parsed && "by" in parsed.order) {
      const cancelling = lastStored.then(() => storeCancel(arrival));
      lastCancel = Promise.allSettled([lastCancel, cancelling]).then(() => {});
      return cancelling;
    }
    if ("order" in parsed) return lastCancel.then(() => store(arrival));
    const storing = store(
      "eventId" in parsed && parsed.eventId.startsWith(prefix) ? { ...arrival, parsed: ownId } : arrival,
    );
    lastStored = storing.catch(() => {});
    return storing;
  };
}

/** Parses an event, and stores nothing. */
export function readEvent(config: Config, incoming: IncomingEvent): Omit<Arrival, "arrivalId" | "scope"> {
  const refused = (body: string, reason: string) => ({
    body,
    event: undefined,
    parsed: { field: null, reason },
  });
  if ("reason" in incoming) return refused(incoming.body, incoming.reason);
  if ("event" in incoming) {
    const { event } = incoming;
    const body = stringified(event);
    return {
      body,
      event,
      parsed: tooDeep(event) ?? parseEvent(config, event, Buffer.byteLength(body), incoming.scope),
    };
  }

  const bytes = Buffer.from(incoming.body);
  if (bytes.length > MAX_BYTES_WITH_FILES)
    return refused(bytes.toString("utf8", 0, MAX_KEPT_BYTES), tooLarge(bytes.length).reason);
  let body: string;
  try {
    body = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refused(bytes.toString("latin1"), "The event is not UTF-8 text.");
  }
  try {
    const event: unknown = JSON.parse(body);
    return { body, event, parsed: tooDeep(event) ?? parseEvent(config, event, bytes.length, incoming.scope) };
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

const REUSED_ID: EventRefusal = {
  field: "id",
  reason: "id: an event with other content already has this id.",
};

const noAddressee = ({ rules }: Config, { tenant }: { tenant: string }): EventRefusal => ({
  field: "data.caseId",
  reason: rules.tenants
    ? `data.caseId: the tenant "${tenant}" has no such case.`
    : "data.caseId: there is no such case to cancel.",
});

async function storeArrivals(tx: Tx, arrivals: Arrival[], config: Config): Promise<Receipt[]> {
  const events = arrivals.flatMap(({ parsed }) => ("eventId" in parsed ? parsed : []));
  const addressed = arrivals.flatMap(({ parsed }) => ("order" in parsed ? parsed : []));
  const caseIdOf = (event: NewCase | Addressed): string => ("order" in event ? event.caseId : event.eventId);
  const erased = await erasedAmong(
    tx.sql,
    [...events, ...addressed].map((event) => erasedIdOf(caseIdOf(event))),
  );
  const isNew = (event: NewCase | Addressed): boolean =>
    erased.size === 0 || !erased.has(erasedIdOf(caseIdOf(event)));
  const erasedOwners = await ownersOfErased(tx.sql, [...erased]);
  const openings = (await openCases(tx, events.filter(isNew))).values();
  const deliveries = (await deliverToCases(tx, addressed.filter(isNew))).values();
  const rejections: Rejection[] = [];

  const receipts = arrivals.map(({ arrivalId, scope, body, event, parsed }): Receipt => {
    function rejected(refusal: EventRefusal): Receipt {
      const names = namesIn(event);
      const named = tenantOf(config, event, scope);
      const tenant =
        typeof named === "string" && (isObject(event) || !config.rules.tenants)
          ? named
          : (scope?.[0] ?? null);
      rejections.push({ arrivalId, tenant, body: body.slice(0, MAX_KEPT_BYTES), ...names, ...refusal });
      return { id: names.eventId, status: "rejected", ...refusal };
    }
    if ("reason" in parsed) return rejected(parsed);
    const [id, results] = "order" in parsed ? [parsed.id, deliveries] : [parsed.eventId, openings];
    const owner = erasedOwners.get(erased.size > 0 ? erasedIdOf(caseIdOf(parsed)) : "") ?? parsed.tenant;
    const status = isNew(parsed) ? results.next().value : owner === parsed.tenant ? "duplicate" : "conflict";
    if (status === "accepted" || status === "duplicate") return { id, status };
    return rejected(
      typeof status === "object" ? status : status === "no_case" ? noAddressee(config, parsed) : REUSED_ID,
    );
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
