import type { Readable } from "node:stream";
import { isSimulated, type Store } from "@worthit/cases";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyReply,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";

/** Sends a download, whose name is made of the parts that are given. */
export function sendCsv(
  store: Store,
  reply: FastifyReply,
  [name, ...parts]: (string | undefined)[],
  csv: Readable,
): FastifyReply {
  const file = [name, isSimulated(store) && "simulated", ...parts].filter(Boolean).join("-");
  return reply
    .type("text/csv; charset=utf-8")
    .header("content-disposition", `attachment; filename="${file}.csv"`)
    .send(csv);
}

/** A server whose routes take their types from their zod schemas. */
export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;
