import type { Books } from "@worthit/engine/runtime";
import {
  admitLogin,
  endSession,
  findOperator,
  forgetLogins,
  holderOf,
  LOGIN_WINDOW_MINUTES,
} from "@worthit/store";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Api } from "../api/api.ts";
import { Problem } from "../problem.ts";
import { originOf, SESSION_COOKIE } from "./guard.ts";
import { issue, LIVES_MS, OPERATOR_NAME } from "./operators.ts";
import { digestOf, isPassword } from "./secrets.ts";
import { showSignIn } from "./sign-in-page.ts";

const Form = z.object({ name: z.string().trim(), password: z.string(), next: z.string().optional() });

/** A path of this site. Two slashes, or a backslash, would lead to another. */
const OWN_PATH = /^\/(?!\/)[!-[\]-~]*$/;

export function loginRoutes(app: Api, books: Books): void {
  const { db } = books;
  const config = { needs: "nobody" as const };

  async function signIn(request: FastifyRequest, reply: FastifyReply, name: string, next = "/") {
    const cookie = {
      path: "/",
      httpOnly: true,
      sameSite: "lax" as const,
      secure: request.protocol === "https",
      maxAge: LIVES_MS.session / 1000,
    };
    reply.setCookie(SESSION_COOKIE, await issue(books, "session", name), cookie);
    return reply.redirect(OWN_PATH.test(next) ? next : "/", 303);
  }

  app.addContentTypeParser(
    "application/x-www-form-urlencoded",
    { parseAs: "string" },
    (_request, body, done) => done(null, Object.fromEntries(new URLSearchParams(String(body)))),
  );
  app.addHook("onRequest", async (request) => {
    if (["POST", "DELETE"].includes(request.method) && originOf(request) === "other")
      throw new Problem("forbidden", "Sign in and out on the console's own page.");
  });

  app.get(
    "/login",
    { config, schema: { querystring: z.object({ link: z.string().optional() }) } },
    async (request, reply) => {
      const { link } = request.query;
      if (!link) return showSignIn(books, request, reply, {});
      const holder = await holderOf(db.sql, "link", digestOf(link));
      if (holder) return signIn(request, reply, holder.name);
      return showSignIn(books, request, reply.code(401), { trouble: "stale" });
    },
  );

  app.post("/login", { config, bodyLimit: 16_384, schema: { body: Form } }, async (request, reply) => {
    const { name, password, next } = request.body;
    const attempt = { nameHash: digestOf(name), address: request.ip };
    if (!(await db.transaction(({ sql }) => admitLogin(sql, attempt)))) {
      reply.code(429).header("retry-after", LOGIN_WINDOW_MINUTES * 60);
      return showSignIn(books, request, reply, { name, next, trouble: "limited" });
    }
    const operator = OPERATOR_NAME.test(name) ? await findOperator(db.sql, name) : undefined;
    if (!(await isPassword(password, operator?.passwordHash)))
      return showSignIn(books, request, reply.code(401), { name, next, trouble: "wrong" });
    await forgetLogins(db.sql, attempt);
    return signIn(request, reply, name, next);
  });

  app.delete("/login", { config }, async ({ cookies }, reply) => {
    await endSession(db.sql, digestOf(cookies[SESSION_COOKIE] ?? ""));
    return reply.clearCookie(SESSION_COOKIE, { path: "/" }).code(204).send();
  });
}
