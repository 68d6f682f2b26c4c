import { z } from "zod";
import type { Context } from "../context.ts";
import { withFault } from "../faults.ts";
import { bearerKey, isSimulatedKey, Rejection, type Reply, type Request } from "../http.ts";
import { hasLoneSurrogate, isObject, nestsDeeperThan } from "../json.ts";
import type { Call, Directive } from "../script.ts";
import { type Batch, type Batches, describeBatch, parseBatchItems } from "./batches.ts";
import { cloudCallOf } from "./clouds.ts";
import { claudeError, claudeFault, claudeReply, invalid, notFound } from "./errors.ts";
import { filesIn } from "./files.ts";
import { createMessage } from "./message.ts";
import { parseOrReject } from "./params.ts";
import { parseClaudeRequest } from "./request.ts";
import { streamReply } from "./stream.ts";

const BATCH_ID = /(?<=^\/v1\/messages\/batches\/)[^/]+/;
const MAX_MESSAGE_BYTES = 128e6;
const MAX_BATCH_BYTES = 256e6;

const Page = z.object({
  limit: z.coerce.number().int().min(1).max(1_000).default(20),
  after_id: z.string().optional(),
  before_id: z.string().optional(),
});

interface ClaudeContext extends Context {
  batches: Batches;
  deployments: ReadonlyMap<string, string>;
}

export async function handleClaude(request: Request, context: ClaudeContext): Promise<Reply> {
  const cloud = cloudCallOf(request);
  if (!cloud) return route(request, context);
  try {
    return cloud.inCloudWords(await route(cloud.request, context, cloud.regional));
  } catch (error) {
    throw error instanceof Rejection ? new Rejection(cloud.inCloudWords(error.reply)) : error;
  }
}

async function route(request: Request, context: ClaudeContext, regional?: boolean): Promise<Reply> {
  const { method, path, headers, holdId, body, url } = request;
  if (!isSimulatedKey(String(headers["x-api-key"] ?? bearerKey(request)))) return claudeFault("bad_key");
  if (!headers["anthropic-version"]) throw invalid("anthropic-version: header is required");

  const { batches } = context;
  const id = BATCH_ID.exec(path)?.[0] ?? "";
  const show = (batch: Batch): Reply => claudeReply(describeBatch(batch, url.origin));
  const directed = async (kind: Call["kind"], work: (directive: Directive) => Reply): Promise<Reply> => {
    const call: Call = { provider: "claude", kind, holdId, body: isObject(body) ? body : {} };
    const directive = await context.director.direct(call);
    return withFault(directive, claudeFault, () => work(directive));
  };
  const message = (deployments?: ReadonlyMap<string, string>): Promise<Reply> => {
    const parsed = parseClaudeRequest(checkedBody(request, MAX_MESSAGE_BYTES), deployments);
    const order = { request: parsed, holdId, batch: false, regional };
    const reply = parsed.params.stream ? streamReply : claudeReply;
    return directed("call", (directive) => reply(createMessage(order, directive, context)));
  };
  const count = (deployments?: ReadonlyMap<string, string>): Reply => {
    const sent = checkedBody(request, MAX_MESSAGE_BYTES);
    const { params, inputTokens } = parseClaudeRequest(
      { max_tokens: 1, ...(isObject(sent) && sent) },
      deployments,
    );
    const files = params.messages.flatMap(({ content }) => content.flatMap(filesIn));
    if (files.some(({ source }) => source.type === "url")) throw invalid("URL sources cannot be counted.");
    return claudeReply({ input_tokens: inputTokens });
  };

  switch (`${method} ${path.replace(BATCH_ID, ":id")}`) {
    case "POST /v1/messages":
      return message();
    case "POST /anthropic/v1/messages":
      return message(context.deployments);
    case "POST /v1/messages/count_tokens":
      return count();
    case "POST /anthropic/v1/messages/count_tokens":
      return count(context.deployments);
    case "POST /v1/messages/batches": {
      const items = parseBatchItems(checkedBody(request, MAX_BATCH_BYTES));
      return directed("batch_create", () => show(batches.create(items)));
    }
    case "GET /v1/messages/batches":
      return directed("batch_list", () => listPage(batches, url));
    case "GET /v1/messages/batches/:id":
      return directed("batch_get", () => show(batches.get(id)));
    case "GET /v1/messages/batches/:id/results":
      return directed("batch_results", () => resultsOf(batches.get(id)));
    case "POST /v1/messages/batches/:id/cancel":
      return show(batches.cancel(id));
    case "DELETE /v1/messages/batches/:id":
      batches.delete(id);
      return claudeReply({ id, type: "message_batch_deleted" });
    default:
      throw notFound("Not found");
  }
}

function checkedBody({ body, bytes }: Request, maxBytes: number): unknown {
  if (bytes > maxBytes)
    throw new Rejection(claudeError(413, "request_too_large", "The request is too large."));
  if (body === undefined || nestsDeeperThan(256, body)) throw invalid("The request body is not valid JSON.");
  if (hasLoneSurrogate(body)) throw invalid("The request body is not valid JSON: lone surrogate in string.");
  return body;
}

function listPage(batches: Batches, url: URL): Reply {
  const { limit, after_id, before_id } = parseOrReject(Page, Object.fromEntries(url.searchParams));
  const all = batches.newestFirst();
  const start = after_id ? all.indexOf(batches.get(after_id)) + 1 : 0;
  const range = all.slice(start, before_id ? all.indexOf(batches.get(before_id)) : undefined);
  const page = before_id ? range.slice(-limit) : range.slice(0, limit);
  return claudeReply({
    data: page.map((batch) => describeBatch(batch, url.origin)),
    has_more: range.length > limit,
    first_id: page[0]?.id ?? null,
    last_id: page.at(-1)?.id ?? null,
  });
}

function resultsOf({ id, endedAt, lines }: Batch): Reply {
  if (!endedAt) throw invalid(`The batch ${id} has no results until it has ended.`);
  return { status: 200, headers: { "content-type": "application/x-jsonl" }, body: lines.join("") };
}
