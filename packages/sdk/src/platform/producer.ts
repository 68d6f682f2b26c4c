import type { Accepts } from "@worthit/flow";
import { z } from "zod";
import type {} from "../flow.ts";

export interface NewEvent<Data> {
  /** Your own id for the event. Keep it the same on every resend, so that the work is done once. */
  id: string | number;
  /** Whom the event is about. */
  subject?: string | number;
  /** Whose work it is, when the config has `tenants`. */
  tenant?: string | number;
  /** Leaves the case's paid work for the night. */
  defer?: boolean;
  /** Names a run of many events, such as a backfill. */
  tag?: string;
  /** For a flow with `files: true`: each with its content, or by the id that `POST /v1/files` gave. */
  files?: ({ name: string; mediaType: string; base64: string } | { id: string; name?: string })[];
  data: Data;
}

export interface Producer<Result> {
  /** After an exception the event may or may not have arrived, and it is safe to send again. */
  send<Data>(flow: Accepts<Data>, event: NewEvent<NoInfer<Data>>): Promise<Result>;
}

/**
 * The events that are addressed to a case. Give each an `id` of its own, and it is safe to send again. With tenants,
 * `tenant` must be the case's.
 */
export interface CaseSender<Result> {
  signal(
    caseId: string | number,
    name: string,
    value?: unknown,
    options?: { id?: string; tenant?: string | number },
  ): Promise<Result>;
  cancel(
    caseId: string | number,
    options: { by: string; reason?: string; id?: string; tenant?: string | number },
  ): Promise<Result>;
}

/** Makes a producer from a way to deliver one event, as JSON. */
export const producerOver = <Result>(
  deliver: (json: string) => Promise<Result>,
): Producer<Result> & CaseSender<Result> => ({
  send: ({ type }, event) => deliver(JSON.stringify({ ...event, type })),
  signal: (caseId, name, value, { id = crypto.randomUUID(), tenant } = {}) =>
    deliver(JSON.stringify({ id, tenant, type: "worthit.signal", data: { caseId, name, value } })),
  cancel: (caseId, { id = crypto.randomUUID(), tenant, ...cancellation }) =>
    deliver(JSON.stringify({ id, tenant, type: "worthit.cancel", data: { caseId, ...cancellation } })),
});

const TIMEOUT_MS = 30_000;

export interface StreamOptions {
  /** Your own ioredis client, which you also close. */
  redis: { xadd(stream: string, id: "*", field: string, value: string): Promise<unknown> };
  /** As in the config. */
  redisPrefix?: string;
}

/** Adds events to the Redis stream. One that ingest rejects comes back as an `event.rejected` outcome. */
export function streamProducer({
  redis,
  redisPrefix = "worthit",
}: StreamOptions): Producer<void> & CaseSender<void> {
  return producerOver(async (json) => void (await redis.xadd(`${redisPrefix}:events`, "*", "event", json)));
}

const Receipt = z.discriminatedUnion("status", [
  z.object({ status: z.enum(["accepted", "duplicate"]), id: z.string() }),
  z.object({
    status: z.literal("rejected"),
    id: z.string().nullable(),
    field: z.string().nullable(),
    reason: z.string(),
  }),
]);
export type Receipt = z.infer<typeof Receipt>;

const Stored = z.object({ results: z.tuple([Receipt]) });

/** Posts events to ingest, whose address is `url`. A receipt means that Postgres has the event. */
export function httpProducer({
  url,
  token,
}: {
  url: string;
  token: string;
}): Producer<Receipt> & CaseSender<Receipt> {
  const endpoint = new URL(`${url.replace(/\/(v1\/events)?$/, "")}/v1/events`);
  return producerOver(async (body) => {
    const response = await fetch(endpoint, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status === 202) return Stored.parse(await response.json()).results[0];
    throw new Error(`${endpoint} answered ${response.status}: ${(await response.text()).slice(0, 300)}`);
  });
}
