import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { FastifyAdapter } from "@bull-board/fastify";
import { isSimulated, type System } from "@worthit/cases";
import type { FastifyInstance } from "fastify";
import { z } from "zod";

const QueueList = z.looseObject({ queues: z.array(z.looseObject({})) });
const WEB_FONTS = /<link href="https:\/\/fonts\.[^>]*>/g;

/** Bull Board, at /queues. The guard refuses its writes to all but admins; here their buttons are hidden too. */
export async function serveBoard(app: FastifyInstance, system: System): Promise<void> {
  const board = new FastifyAdapter().setBasePath("/queues");
  const boardTitle = isSimulated(system) ? "worthit (simulated)" : "worthit";
  createBullBoard({
    queues: Object.values(system.queues).map((queue) => new BullMQAdapter(queue)),
    serverAdapter: board,
    options: { uiConfig: { boardTitle, miscLinks: [{ text: "Console", url: "/" }] } },
  });

  await app.register(async (scope) => {
    scope.addHook("preSerialization", async ({ operator }, _reply, payload) => {
      const list = operator?.role !== "admin" && QueueList.safeParse(payload).data;
      if (!list) return payload;
      return {
        ...list,
        queues: list.queues.map((queue) => ({ ...queue, readOnlyMode: true, allowRetries: false })),
      };
    });
    scope.addHook("onSend", async (_request, reply, payload) => {
      const isPage =
        typeof payload === "string" && String(reply.getHeader("content-type")).startsWith("text/html");
      return isPage ? payload.replace(WEB_FONTS, "") : payload;
    });
    await scope.register(board.registerPlugin(), { prefix: "/queues" });
  });
}
