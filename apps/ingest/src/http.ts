import { hash, timingSafeEqual } from "node:crypto";
import { type IncomingEvent, type Intake, type Log, type Stoppable, within } from "@worthit/cases";
import { Semaphore } from "async-mutex";
import Fastify from "fastify";

export interface HttpOptions {
  host: string;
  port: number;
  token: string;
}

const MAX_BODY_BYTES = 32 * 1024 * 1024;
/** A request this small never waits behind large ones. */
const SMALL_BODY_BYTES = 64 * 1024;
const MAX_EVENTS = 10_000;
const STORING_MS = 20_000;

const digest = (text: string): Buffer => hash("sha256", text, "buffer");

export async function startHttp(
  intake: Intake,
  { host, port, token }: HttpOptions,
  log: Log,
): Promise<Stoppable & { url: string }> {
  const memory = new Semaphore(2 * MAX_BODY_BYTES);
  const app = Fastify({ bodyLimit: MAX_BODY_BYTES, requestTimeout: 60_000, forceCloseConnections: "idle" });
  // The body stays bytes, whatever its type says, so that one that is not JSON can be kept.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.addHook("onError", async (_request, _reply, err) => {
    if ((err.statusCode ?? 500) >= 500) log.error({ err }, "A request's events could not be stored");
  });

  app.post<{ Body: Buffer | undefined }>(
    "/v1/events",
    {
      async onRequest(request, reply) {
        const given = /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
        if (timingSafeEqual(digest(given), digest(token))) return;
        const error = "Send the ingest token as: Authorization: Bearer <WORTHIT_INGEST_TOKEN>";
        await reply.code(401).header("www-authenticate", "Bearer").send({ error });
      },
      // A body is not read until there is room for it.
      async preParsing(request, reply) {
        const bytes = Math.min(Number(request.headers["content-length"] ?? MAX_BODY_BYTES), MAX_BODY_BYTES);
        if (bytes <= SMALL_BODY_BYTES) return;
        const reserving = memory.acquire(bytes);
        reply.raw.once("close", () => reserving.then(([, release]) => release()));
        await reserving;
      },
    },
    async (request, reply) => {
      const body = request.body ?? Buffer.alloc(0);
      const parsed = parse(body);
      const incoming: IncomingEvent[] = Array.isArray(parsed)
        ? parsed.map((event) => ({ event }))
        : [{ body }];
      if (incoming.length > MAX_EVENTS) {
        return reply.code(413).send({ error: `One request takes at most ${MAX_EVENTS} events.` });
      }
      const results = await within(STORING_MS, Promise.all(incoming.map(intake)));
      if (!results)
        return reply.code(503).send({ error: "Postgres is away. It is safe to send the events again." });
      return reply.code(parsed === undefined ? 400 : 202).send({ results });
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
