import { z } from "zod";
import { jsonReply, Rejection, type Reply, type Request } from "../http.ts";
import { isObject, parseJson } from "../json.ts";

/** A cloud's request as Anthropic's own API would take it, and the way back for the reply. */
export interface CloudCall {
  request: Request;
  regional: boolean;
  inCloudWords(reply: Reply): Reply;
}

const BEDROCK = /^\/bedrock\/model\/([^/]+)\/(invoke|invoke-with-response-stream|count-tokens)$/;
const VERTEX =
  /^\/vertex\/projects\/[^/]+\/locations\/([^/]+)\/publishers\/anthropic\/models\/([^/:]+):(?:streamR|r)awPredict$/;

const BedrockCount = z.object({ input: z.object({ invokeModel: z.object({ body: z.string() }) }) });

const BEDROCK_ERRORS = new Map([
  [400, "ValidationException"],
  [401, "AccessDeniedException"],
  [404, "ResourceNotFoundException"],
  [429, "ThrottlingException"],
  [504, "ModelTimeoutException"],
  [529, "ServiceUnavailableException"],
]);
const BEDROCK_STATUSES = new Map([
  [401, 403],
  [504, 408],
  [529, 503],
]);
const VERTEX_ERRORS = new Map([
  [401, "UNAUTHENTICATED"],
  [429, "RESOURCE_EXHAUSTED"],
  [504, "DEADLINE_EXCEEDED"],
]);

export function cloudCallOf(request: Request): CloudCall | undefined {
  const [, bedrockId, action] = BEDROCK.exec(request.path) ?? [];
  if (bedrockId) {
    const counted = BedrockCount.safeParse(request.body).data?.input.invokeModel.body;
    const body = counted ? parseJson(Buffer.from(counted, "base64").toString()) : request.body;
    const stream = action === "invoke-with-response-stream" || undefined;
    return {
      request: direct(request, body, { model: listedId(bedrockId), stream }, Boolean(counted)),
      regional: !bedrockId.startsWith("global."),
      inCloudWords: (reply) => bedrockReply(reply, Boolean(counted)),
    };
  }
  const [, region, vertexId] = VERTEX.exec(request.path) ?? [];
  if (!vertexId) return undefined;
  const counts = vertexId === "count-tokens";
  const model = listedId(counts && isObject(request.body) ? String(request.body.model) : vertexId);
  return {
    request: direct(request, request.body, { model }, counts),
    regional: region !== "global",
    inCloudWords: vertexReply,
  };
}

const listedId = (id: string): string =>
  decodeURIComponent(id)
    .replace(/^.*anthropic\./, "")
    .replace(/@\d+$|-v\d+(:\d+)?$/, "");

function direct(request: Request, sent: unknown, added: object, counts: boolean): Request {
  const { anthropic_version: version, ...body } = isObject(sent) ? sent : {};
  if ("inference_geo" in body)
    throw new Rejection(jsonReply(400, { message: "inference_geo: Extra inputs are not permitted" }));
  return {
    ...request,
    path: counts ? "/v1/messages/count_tokens" : "/v1/messages",
    headers: { ...request.headers, "anthropic-version": version ? String(version) : undefined },
    body: { ...body, ...added },
  };
}

function bedrockReply(reply: Reply, counts: boolean): Reply {
  const body = parseJson(reply.body);
  if (!isObject(body)) return reply;
  if (!isObject(body.error)) return counts ? jsonReply(200, { inputTokens: body.input_tokens }) : reply;
  const headers = {
    ...reply.headers,
    "x-amzn-errortype": BEDROCK_ERRORS.get(reply.status) ?? "InternalServerException",
  };
  return jsonReply(
    BEDROCK_STATUSES.get(reply.status) ?? reply.status,
    { message: body.error.message },
    headers,
  );
}

function vertexReply(reply: Reply): Reply {
  const status = VERTEX_ERRORS.get(reply.status);
  return status
    ? jsonReply(reply.status, [{ error: { code: reply.status, message: status, status } }], reply.headers)
    : reply;
}
