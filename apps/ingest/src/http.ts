import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import querystring from "node:querystring";
import type { System } from "@worthit/cases";
import {
  type IncomingEvent,
  type Intake,
  MAX_BYTES_WITH_FILES,
  type Stoppable,
  type TenantScope,
  tenantOf,
  tenantsOfIngestToken,
  Upload,
  uploadFile,
  within,
} from "@worthit/cases";
import { describeIssues, parseJson } from "@worthit/flow";
import { Semaphore } from "async-mutex";
import Fastify from "fastify";

export interface HttpOptions {
  host: string;
  port: number;
  token: string;
}

const MAX_BODY_BYTES = MAX_BYTES_WITH_FILES;
/** A request this small never waits behind large ones. */
const SMALL_BODY_BYTES = 64 * 1024;
const MAX_EVENTS = 10_000;
const STORING_MS = 20_000;

const digest = (text: string): Buffer => hash("sha256", text, "buffer");

export async function startHttp(
  system: System,
  intake: Intake,
  { host, port, token }: HttpOptions,
): Promise<Stoppable & { url: string }> {
  const scopes = new WeakMap<object, TenantScope>();
  const memory = new Semaphore(64 * 1024 * 1024);
  const app = Fastify({ bodyLimit: MAX_BODY_BYTES, requestTimeout: 60_000, forceCloseConnections: "idle" });
  // The body stays bytes, whatever its type says, so that one that is not JSON can be kept.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.addHook("onError", async (_request, _reply, err) => {
    if ((err.statusCode ?? 500) >= 500) system.log.error({ err }, "A request's events could not be stored");
  });

  app.addHook("onRequest", async (request, reply) => {
    const given = /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
    if (request.is404 || timingSafeEqual(digest(given), digest(token))) return;
    const scope = given && (await tenantsOfIngestToken(system.db.sql, given));
    if (scope) return void scopes.set(request, scope);
    const error = "Send the ingest token as: Authorization: Bearer <WORTHIT_INGEST_TOKEN>";
    await reply.code(401).header("www-authenticate", "Bearer").send({ error });
  });
  // A body is not read until there is room for it.
  app.addHook("preParsing", async (request, reply) => {
    const bytes = Math.min(Number(request.headers["content-length"] ?? MAX_BODY_BYTES), MAX_BODY_BYTES);
    if (request.is404 || bytes <= SMALL_BODY_BYTES) return;
    const reserving = memory.acquire(bytes);
    reply.raw.once("close", () => reserving.then(([, release]) => release()));
    await reserving;
  });

  app.post<{ Body: Buffer | undefined }>("/v1/events", async (request, reply) => {
    const body = request.body ?? Buffer.alloc(0);
    const parsed = parse(body);
    const attributes = cloudEventAttributes(request.headers);
    const isReadable = parsed !== undefined || (attributes !== null && body.length === 0);
    const incoming: IncomingEvent[] =
      attributes && isReadable
        ? [{ event: { ...attributes, data: parsed } }]
        : Array.isArray(parsed)
          ? parsed.map((event) => ({ event }))
          : [{ body }];
    if (incoming.length > MAX_EVENTS)
      return reply.code(413).send({ error: `One request takes at most ${MAX_EVENTS} events.` });
    const results = await within(
      STORING_MS,
      Promise.all(incoming.map((one) => intake({ ...one, scope: scopes.get(request) }))),
    );
    if (!results)
      return reply.code(503).send({ error: "Postgres is away. It is safe to send the events again." });
    return reply.code(isReadable ? 202 : 400).send({ results });
  });

  app.post<{ Body: Buffer | undefined; Querystring: { name?: unknown; tenant?: unknown } }>(
    "/v1/files",
    async (request, reply) => {
      const scope = scopes.get(request);
      const isOwned = scope || request.query.tenant || !system.rules.tenants;
      const tenant = isOwned ? tenantOf(system.config, request.query, scope) : null;
      if (tenant !== null && typeof tenant !== "string")
        return reply.code(scope ? 403 : 400).send({ error: tenant.reason });

      const { data: file, error } = Upload.safeParse(
        await uploadIn(request.body ?? Buffer.alloc(0), request.headers["content-type"], request.query.name),
      );
      if (error)
        return reply
          .code(error.message.includes("32 MiB") ? 413 : 400)
          .send({ error: describeIssues(error.issues) });
      const stored = await within(STORING_MS, uploadFile(system, file, tenant));
      return stored
        ? reply.code(201).send(stored)
        : reply.code(503).send({ error: "Postgres is away. It is safe to send the file again." });
    },
  );

  const url = await app.listen({ host, port });
  return { url, stop: () => app.close() };
}

function parse(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch {
    return undefined;
  }
}

/** A file is the request's whole body, or the first file of its form. */
async function uploadIn(body: Buffer, mediaType = "", name: unknown = "file"): Promise<object> {
  if (!mediaType.startsWith("multipart/form-data")) return { name, mediaType, content: body };
  const form = await new Response(body, { headers: { "content-type": mediaType } })
    .formData()
    .catch(() => new FormData());
  const file = [...form.values()].find((part) => typeof part !== "string");
  return file
    ? { name: file.name, mediaType: file.type, content: Buffer.from(await file.arrayBuffer()) }
    : {};
}

/** In the binary mode of CloudEvents, the envelope is in percent-encoded headers and the body is the data. */
function cloudEventAttributes(headers: IncomingHttpHeaders): object | null {
  if (!headers["ce-specversion"]) return null;
  const attributes = Object.entries(headers).flatMap(([name, value]) => {
    if (!name.startsWith("ce-")) return [];
    const text = querystring.unescape(String(value).replace(/^"(.*)"$/, "$1"));
    return [[name.slice(3), name === "ce-defer" ? parseJson(text) : text]];
  });
  return Object.fromEntries(attributes);
}
