import type { Anthropic } from "@anthropic-ai/sdk";
import { type ChatAnswer, isObject, parseJson } from "@worthit/flow";
import { z } from "zod";
import { type Exchange, isSuccess } from "../http/exchange.ts";
import {
  type Failed,
  failedAttempt,
  garbledFailure,
  Id,
  maybeBilled,
  silenceFailure,
  unbilled,
  unsendable,
} from "../http/failures.ts";
import type { Attempt, BatchCreation, Batches, BatchInfo } from "../provider.ts";
import { apiErrorOf, batchItemFailure, claudeFailure } from "./errors.ts";
import { readMessage } from "./reply.ts";
import { type Endpoint, paramsOf } from "./request.ts";
import type { Sdk } from "./sdk.ts";
import type { Transport } from "./transport.ts";

const READ_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 100;
const MAX_PAGES = 50;

const WireBatch = z.object({
  id: Id,
  processing_status: z.string(),
  created_at: z.iso.datetime({ offset: true }),
  request_counts: z.record(z.string(), z.int().min(0)),
  results_url: z.string().nullish(),
});
type WireBatch = z.infer<typeof WireBatch>;

const WirePage = z.object({ data: z.array(WireBatch), has_more: z.boolean() });

interface Api {
  transport: Transport;
  endpoint: Endpoint;
}

export function createBatches(transport: Transport, endpoint: Endpoint): Batches {
  const api = { transport, endpoint };
  return {
    create: (requests, timeoutMs) => create(api, requests, timeoutMs),
    get: (id) => retrieve(api, id).then((batch) => batch && infoOf(batch)),
    createdSince: (since) => createdSince(api, since),
    results: (id) => results(api, id),
    async delete(id) {
      const exchange = await transport.send(
        (sdk, options) => batchesOf(sdk).delete(id, {}, options),
        READ_TIMEOUT_MS,
      );
      if (exchange.kind === "replied" && (isSuccess(exchange.status) || exchange.status === 404)) return;
      throw new Error(`Could not delete the batch ${id}. ${failureOf(exchange, endpoint).failure.message}`);
    },
  };
}

async function create(
  { transport, endpoint }: Api,
  ...[items, timeoutMs]: Parameters<Batches["create"]>
): Promise<BatchCreation> {
  const requests: Anthropic.Messages.BatchCreateParams.Request[] = [];
  for (const { holdId, request } of items) {
    if (!CustomId.safeParse(holdId).success) {
      return notCreated(
        unbilled("rejected", "A hold's id in a batch must be 1 to 64 letters, digits, - or _."),
      );
    }
    const params = paramsOf(request, endpoint);
    if (params === null) return notCreated(unsendable(endpoint.names));
    requests.push({ custom_id: holdId, params });
  }
  const exchange = await transport.send(
    (sdk, options) => batchesOf(sdk).create({ requests }, options),
    timeoutMs,
  );
  const batch = bodyOf(exchange, WireBatch);
  return batch ? { kind: "created", batch: infoOf(batch) } : notCreated(failureOf(exchange, endpoint));
}

/** A failure after which a single call might have been billed is also one after which the batch might exist. */
function notCreated({ failure, charge }: Failed): BatchCreation {
  return charge.kind === "none" ? { kind: "failed", failure } : { kind: "unclear", message: failure.message };
}

async function retrieve({ transport, endpoint }: Api, id: string): Promise<WireBatch | null> {
  const exchange = await transport.send(
    (sdk, options) => batchesOf(sdk).retrieve(id, {}, options),
    READ_TIMEOUT_MS,
  );
  const batch = bodyOf(exchange, WireBatch);
  if (batch) return batch;
  // A proxy's 404 says nothing about the batch.
  if (exchange.kind === "replied" && apiErrorOf(exchange.body)?.type === "not_found_error") return null;
  throw new Error(`Could not read the batch ${id}. ${failureOf(exchange, endpoint).failure.message}`);
}

/** Throws rather than return part of the list, from which a caller would conclude that no batch was made. */
async function createdSince({ transport, endpoint }: Api, since: Date): Promise<BatchInfo[]> {
  const found: BatchInfo[] = [];
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const query = { limit: PAGE_SIZE, after_id: found.at(-1)?.id };
    const exchange = await transport.send(
      (sdk, options) => batchesOf(sdk).list(query, options),
      READ_TIMEOUT_MS,
    );
    const page = bodyOf(exchange, WirePage);
    if (!page)
      throw new Error(`Could not list the batches. ${failureOf(exchange, endpoint).failure.message}`);

    const recent = page.data.map(infoOf).filter(({ createdAt }) => createdAt >= since);
    found.push(...recent);
    if (!page.has_more || recent.length < page.data.length) return found;
  }
  throw new Error(
    `The batches since ${since.toISOString()} fill more than ${MAX_PAGES} pages. Give worthit a workspace of its own.`,
  );
}

/** The SDK's own reader gives up at the first malformed line. */
async function* results(api: Api, id: string): AsyncGenerator<BatchResult> {
  const batch = await retrieve(api, id);
  if (!batch?.results_url) throw new Error(`The batch ${id} has no results: it is unknown or has not ended.`);
  for await (const line of api.transport.lines(resultsUrl(id, batch.results_url, api.endpoint))) {
    const result = readResultLine(line, api.endpoint);
    if (result) yield result;
  }
}

/** The key goes only to the configured address, even when a gateway passes on a link to another. */
function resultsUrl(id: string, given: string, { baseUrl }: Endpoint): string {
  return given.startsWith(`${baseUrl}/`)
    ? given
    : `${baseUrl}/v1/messages/batches/${encodeURIComponent(id)}/results`;
}

function batchesOf({ messages }: Sdk): Anthropic.Messages.Batches {
  if ("batches" in messages) return messages.batches;
  throw new TypeError("Only Anthropic itself has Message Batches.");
}

function bodyOf<Body>(exchange: Exchange, schema: z.ZodType<Body>): Body | undefined {
  return exchange.kind === "replied" && isSuccess(exchange.status)
    ? schema.safeParse(exchange.body).data
    : undefined;
}

function failureOf(exchange: Exchange, endpoint: Endpoint): Failed {
  if (exchange.kind !== "replied") return silenceFailure(exchange, endpoint.names);
  return isSuccess(exchange.status) ? garbledFailure(endpoint.names) : claudeFailure(exchange, endpoint);
}

function infoOf(batch: WireBatch): BatchInfo {
  return {
    id: batch.id,
    ended: batch.processing_status === "ended",
    createdAt: new Date(batch.created_at),
    requestCount: Object.values(batch.request_counts).reduce((sum, count) => sum + count, 0),
  };
}

export interface BatchResult {
  holdId: string;
  attempt: Attempt<ChatAnswer>;
}

const CustomId = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);

/** Only a message names its model. For any other result, the hold knows which was asked for. */
const UNNAMED_MODEL = "";

/** Null for a line that cannot be tied to a hold. */
export function readResultLine(line: string, endpoint: Endpoint): BatchResult | null {
  const item = parseJson(line);
  if (!isObject(item)) return null;
  const holdId = CustomId.safeParse(item.custom_id).data;
  return holdId ? { holdId, attempt: attemptOf(isObject(item.result) ? item.result : {}, endpoint) } : null;
}

function attemptOf(result: Record<string, unknown>, endpoint: Endpoint): Attempt<ChatAnswer> {
  switch (result.type) {
    case "succeeded":
      return readMessage(result.message, {
        endpoint,
        askedModel: UNNAMED_MODEL,
        requestId: null,
        batch: true,
      });
    case "errored":
      return failedAttempt(batchItemFailure(result.error, endpoint), UNNAMED_MODEL, null);
    case "canceled":
    case "expired": {
      const message = `The batch ended before this item ran (${result.type}). Submit it again.`;
      return failedAttempt(unbilled("unavailable", message), UNNAMED_MODEL, null);
    }
    default: {
      const message =
        "The batch's result for this item is malformed, and it may have been billed. Submit it again.";
      return failedAttempt(maybeBilled(message), UNNAMED_MODEL, null);
    }
  }
}
