import { join } from "node:path";
import files from "@fastify/static";
import type { FastifyInstance } from "fastify";
import { wantsPage } from "./access/guard.ts";
import { Problem } from "./problem.ts";

/** Serves the built page. It has its own router, so it answers for any path that no route has. */
export async function servePage(app: FastifyInstance, folder: string): Promise<void> {
  await app.register(async (scope) => {
    // The names carry the content's hash, but only a signed-in browser may keep them.
    scope.addHook("onSend", async (request, reply) => {
      if (request.url.startsWith("/assets/") && reply.statusCode === 200)
        reply.header("cache-control", "private, max-age=31536000, immutable");
    });
    await scope.register(files, { root: join(folder, "assets"), prefix: "/assets/", cacheControl: false });
    scope.setNotFoundHandler((request, reply) => {
      const isOurs = wantsPage(request) && !/^\/(api|assets|index\.html)\b/.test(request.url);
      if (!isOurs) throw new Problem("not_found", "There is no such route.");
      return reply.sendFile("index.html", folder, { cacheControl: false });
    });
  });
}
