import { setImmediate as yieldToServer } from "node:timers/promises";
import { z } from "zod";
import type { Context } from "../context.ts";
import { Rejection, type Reply } from "../http.ts";
import { newId, seededRandom, shuffled } from "../random.ts";
import { isErrorFault } from "../script.ts";
import { claudeFault, invalid, notFound } from "./errors.ts";
import { createMessage } from "./message.ts";
import { parseOrReject } from "./params.ts";
import { parseClaudeRequest } from "./request.ts";

const DAY_MS = 86_400_000;
const ITEMS_BETWEEN_YIELDS = 100;

const Item = z.strictObject({
  custom_id: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/),
  params: z.record(z.string(), z.unknown()),
});
type Item = z.infer<typeof Item>;

const Creation = z.strictObject({
  requests: z
    .array(Item)
    .min(1)
    .max(100_000)
    .refine((items) => new Set(items.map((item) => item.custom_id)).size === items.length, {
      error: "`custom_id`s must be unique within a batch",
    }),
});

type Result =
  | { type: "succeeded"; message: object }
  | { type: "errored"; error: unknown }
  | { type: "canceled" | "expired" };

export interface Batch {
  id: string;
  size: number;
  createdAt: Date;
  canceledAt?: Date;
  endedAt?: Date;
  counts: Record<Result["type"], number>;
  /** The results, as JSON Lines. */
  lines: string[];
}

/** Only the envelope is checked here. Bad `params` surface among the results. */
export function parseBatchItems(body: unknown): Item[] {
  return parseOrReject(Creation, body).requests;
}

/** A batch runs by the clock and is billed as it runs, whether or not anyone reads it. */
export class Batches {
  readonly #batches = new Map<string, Batch>();
  readonly #context: Context;
  readonly #batchMs: number;
  #closed = false;

  constructor(context: Context, batchMs: number) {
    this.#context = context;
    this.#batchMs = batchMs;
  }

  create(items: readonly Item[]): Batch {
    const batch = {
      id: newId("msgbatch"),
      size: items.length,
      createdAt: new Date(),
      counts: noCounts(),
      lines: [],
    };
    const order = shuffled(items, seededRandom(this.#batches.size));
    this.#batches.set(batch.id, batch);
    setTimeout(() => this.#run(batch, order), this.#batchMs).unref();
    return batch;
  }

  get(id: string): Batch {
    const batch = this.#batches.get(id);
    if (!batch) throw notFound(`No message batch has the id ${id}.`);
    return batch;
  }

  newestFirst(): Batch[] {
    return [...this.#batches.values()].reverse();
  }

  cancel(id: string): Batch {
    const batch = this.get(id);
    if (!batch.endedAt) batch.canceledAt ??= new Date();
    return batch;
  }

  delete(id: string): void {
    if (!this.get(id).endedAt) throw invalid("A batch cannot be deleted until it has ended.");
    this.#batches.delete(id);
  }

  close(): void {
    this.#closed = true;
  }

  async #run(batch: Batch, items: readonly Item[]): Promise<void> {
    for (const [index, item] of items.entries()) {
      if (index % ITEMS_BETWEEN_YIELDS === 0) await yieldToServer();
      if (this.#closed) return;
      const result: Result = batch.canceledAt ? { type: "canceled" } : await this.#resultOf(item);
      batch.counts[result.type]++;
      batch.lines.push(`${JSON.stringify({ custom_id: item.custom_id, result })}\n`);
    }
    batch.endedAt = new Date();
  }

  async #resultOf({ custom_id: holdId, params: body }: Item): Promise<Result> {
    try {
      for (const key of ["speed", "stream"])
        if (key in body) throw invalid(`${key}: Not supported in a batch.`);
      const request = parseClaudeRequest(body);
      const directive = await this.#context.director.direct({
        provider: "claude",
        kind: "batch_item",
        holdId,
        body,
      });
      const { fault } = directive;
      if (fault === "expired") return { type: "expired" };
      if (fault && fault !== "refusal")
        return errored(claudeFault(isErrorFault(fault) ? fault : "server_error"));
      return {
        type: "succeeded",
        message: createMessage({ request, holdId, batch: true }, directive, this.#context),
      };
    } catch (error) {
      if (error instanceof Rejection) return errored(error.reply);
      this.#context.onError(error);
      return errored(claudeFault("server_error"));
    }
  }
}

export function describeBatch(
  { id, size, counts, createdAt, canceledAt, endedAt }: Batch,
  origin: string,
): object {
  return {
    id,
    type: "message_batch",
    processing_status: endedAt ? "ended" : canceledAt ? "canceling" : "in_progress",
    request_counts: endedAt ? { processing: 0, ...counts } : { processing: size, ...noCounts() },
    created_at: createdAt,
    expires_at: new Date(createdAt.getTime() + DAY_MS),
    ended_at: endedAt ?? null,
    cancel_initiated_at: canceledAt ?? null,
    archived_at: null,
    results_url: endedAt ? `${origin}/v1/messages/batches/${id}/results` : null,
  };
}

function noCounts(): Batch["counts"] {
  return { succeeded: 0, errored: 0, canceled: 0, expired: 0 };
}

function errored({ body }: Reply): Result {
  return { type: "errored", error: JSON.parse(body) };
}
