import { join } from "node:path";
import { fileURLToPath } from "node:url";
import cookie from "@fastify/cookie";
import files from "@fastify/static";
import type { Stoppable, System } from "@worthit/cases";
import type { FastifyInstance } from "fastify";
import Fastify from "fastify";
import { serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import { guard, wantsPage } from "./access/guard.ts";
import { loginRoutes } from "./access/login.ts";
import { serveApi } from "./api/index.ts";
import { serveBoard } from "./board.ts";
import { answerErrors, Problem } from "./problem.ts";

export { addOperator, deleteOperator, issue, listOperators } from "./access/operators.ts";
export { ADD_OPERATOR } from "./access/sign-in-page.ts";

export interface ConsoleOptions {
  host: string;
  port: number;
  /** The addresses of reverse proxies whose X-Forwarded headers are believed, with commas between them. */
  proxies?: string;
  /** Where the built page is. By default beside the bundle. */
  pageFolder?: string;
}

export interface RunningConsole extends Stoppable {
  url: string;
  routes: { method: string; url: string }[];
}

const HEADERS = {
  "content-security-policy":
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; " +
    "base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

/** Serves the page, its API and Bull Board. Only /login and /healthz answer without an operator. */
export async function startConsole(
  system: System,
  { host, port, proxies, pageFolder = fileURLToPath(new URL("./console", import.meta.url)) }: ConsoleOptions,
): Promise<RunningConsole> {
  const app = Fastify({ forceCloseConnections: true, trustProxy: proxies || false, requestTimeout: 300_000 });
  const routes: RunningConsole["routes"] = [];
  app.addHook(
    "onRoute",
    ({ method, url }) => void routes.push(...[method].flat().map((method) => ({ method, url }))),
  );
  app.addHook("onRequest", async (_request, reply) => void reply.headers(HEADERS));
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(answerErrors(system.log));
  await app.register(cookie);
  guard(app, system);

  app.get("/healthz", { config: { needs: "nobody" } }, async () => ({ ok: true }));
  await app.register(async (scope) => loginRoutes(scope.withTypeProvider(), system));
  await serveApi(app, system);
  await serveBoard(app, system);
  await servePage(app, pageFolder);

  const url = await app.listen({ host, port });
  system.log.info({ url }, "The console is ready");
  return { url, routes, stop: () => app.close() };
}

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
