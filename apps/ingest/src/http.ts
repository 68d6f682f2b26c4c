import { hash, timingSafeEqual } from "node:crypto";
import { type IncomingEvent, type Intake, type Log, type Stoppable, within } from "@worthit/cases";
import Fastify from "fastify";

export interface HttpOptions {
  host: string;
  port: number;
  token: string;
}

const MAX_BODY_BYTES = 32 * 1024 * 1024;
const MAX_EVENTS = 10_000;
const STORING_MS = 20_000;

const digest = (text: string): Buffer => hash("sha256", text, "buffer");

export async function startHttp(
  intake: Intake,
  { host, port, token }: HttpOptions,
  log: Log,
): Promise<Stoppable & { url: string }> {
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
