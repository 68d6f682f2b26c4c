import { hash, timingSafeEqual } from "node:crypto";
import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { FastifyAdapter } from "@bull-board/fastify";
import basicAuth from "@fastify/basic-auth";
import { isSimulated, type Stoppable, type System } from "@worthit/engine/runtime";
import Fastify from "fastify";

export interface ConsoleOptions {
  host: string;
  port: number;
  password: string;
}

const digest = (text: string): Buffer => hash("sha256", text, "buffer");

/** Serves Bull Board at /queues. Every route needs the password. */
export async function startConsole(
  system: System,
  { host, port, password }: ConsoleOptions,
): Promise<Stoppable & { url: string }> {
  const app = Fastify({ forceCloseConnections: true });
  await app.register(basicAuth, {
    authenticate: { realm: "worthit" },
    async validate(_user, given) {
      if (!timingSafeEqual(digest(given), digest(password))) throw new Error("Wrong password.");
    },
  });
  app.addHook("onRequest", app.basicAuth);
  // A browser sends a remembered password with any site's request, so another site's writes are refused.
  app.addHook("onRequest", async (request, reply) => {
    const site = request.headers["sec-fetch-site"];
    if (request.method !== "GET" && site && site !== "same-origin") await reply.code(403).send();
  });

  const board = new FastifyAdapter().setBasePath("/queues");
  createBullBoard({
    queues: Object.values(system.queues).map((queue) => new BullMQAdapter(queue)),
    serverAdapter: board,
    options: { uiConfig: { boardTitle: isSimulated(system) ? "worthit (simulated)" : "worthit" } },
  });
  await app.register(board.registerPlugin(), { prefix: "/queues" });
  app.get("/", (_request, reply) => reply.redirect("/queues"));

  const url = await app.listen({ host, port });
  system.log.info({ url }, "The console is ready");
  return { url, stop: () => app.close() };
}
