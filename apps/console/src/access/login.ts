import type { Store } from "@worthit/cases";
import { digestOf, LOCKS } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Api } from "../api/api.ts";
import { Problem } from "../problem.ts";
import { originOf, SESSION_COOKIE } from "./guard.ts";
import {
  findOperator,
  holderOf,
  isPassword,
  issue,
  LIVES_MS,
  LOGIN_WINDOW_MINUTES,
  OPERATOR_NAME,
} from "./operators.ts";
import { showSignIn } from "./sign-in-page.ts";

const Form = z.object({ name: z.string().trim(), password: z.string(), next: z.string().optional() });

/** A path of this site. Two slashes, or a backslash, would lead to another. */
const OWN_PATH = /^\/(?!\/)[!-[\]-~]*$/;

export function loginRoutes(app: Api, store: Store): void {
  const { db } = store;
  const config = { needs: "nobody" as const };

  async function signIn(request: FastifyRequest, reply: FastifyReply, name: string, next = "/") {
    const cookie = {
      path: "/",
      httpOnly: true,
      sameSite: "lax" as const,
      secure: request.protocol === "https",
      maxAge: LIVES_MS.session / 1000,
    };
    reply.setCookie(SESSION_COOKIE, await issue(store, "session", name), cookie);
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
      if (!link) return showSignIn(store, request, reply, {});
      const holder = await holderOf(db.sql, "link", digestOf(link));
      if (holder) return signIn(request, reply, holder.name);
      return showSignIn(store, request, reply.code(401), { trouble: "stale" });
    },
  );

  app.post("/login", { config, bodyLimit: 16_384, schema: { body: Form } }, async (request, reply) => {
    const { name, password, next } = request.body;
    const attempt = { nameHash: digestOf(name), address: request.ip };
    if (!(await db.transaction(({ sql }) => admitLogin(sql, attempt)))) {
      reply.code(429).header("retry-after", LOGIN_WINDOW_MINUTES * 60);
      return showSignIn(store, request, reply, { name, next, trouble: "limited" });
    }
    const operator = OPERATOR_NAME.test(name) ? await findOperator(db.sql, name) : undefined;
    if (!(await isPassword(password, operator?.passwordHash)))
      return showSignIn(store, request, reply.code(401), { name, next, trouble: "wrong" });
    await forgetLogins(db.sql, attempt);
    return signIn(request, reply, name, next);
  });

  app.delete("/login", { config }, async ({ cookies }, reply) => {
    await endSession(db.sql, digestOf(cookies[SESSION_COOKIE] ?? ""));
    return reply.clearCookie(SESSION_COOKIE, { path: "/" }).code(204).send();
  });
}

async function endSession(sql: Sql, secretHash: string): Promise<void> {
  await sql`delete from worthit.credentials where secret_hash = ${secretHash} and kind = 'session'`;
}

interface LoginAttempt {
  nameHash: string;
  address: string;
}

/**
 * The limit for a name at one address is low, and the other two are high, so that one stranger cannot lock an
 * operator out.
 */
const MAX_ATTEMPTS = { nameAtAddress: 5, name: 50, address: 100 };

/**
 * Counts an attempt, or says that there have been too many. It is counted before the password is checked, and
 * under the transaction's lock, so that guesses sent all at once get no more tries than guesses sent in turn.
 */
async function admitLogin(sql: Sql, { nameHash, address }: LoginAttempt): Promise<boolean> {
  await sql`select pg_advisory_xact_lock(${LOCKS.login})`;
  await sql`
    delete from worthit.login_attempts where at <= worthit.now() - ${LOGIN_WINDOW_MINUTES}::int * interval '1 minute'`;
  const { count } = await sql`
    insert into worthit.login_attempts (name_hash, address)
    select ${nameHash}, ${address} from worthit.login_attempts
    having count(*) filter (where name_hash = ${nameHash} and address = ${address}) < ${MAX_ATTEMPTS.nameAtAddress}
       and count(*) filter (where name_hash = ${nameHash}) < ${MAX_ATTEMPTS.name}
       and count(*) filter (where address = ${address}) < ${MAX_ATTEMPTS.address}`;
  return count > 0;
}

async function forgetLogins(sql: Sql, { nameHash, address }: LoginAttempt): Promise<void> {
  await sql`delete from worthit.login_attempts where name_hash = ${nameHash} and address = ${address}`;
}
