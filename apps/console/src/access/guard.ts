import { digestOf, type OperatorRole, ROLES, type Store } from "@worthit/cases";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { refuse } from "../problem.ts";
import { holderOf, type Operator } from "./operators.ts";
import { showSignIn } from "./sign-in-page.ts";

export const SESSION_COOKIE = "worthit_session";

declare module "fastify" {
  interface FastifyContextConfig {
    /** The least role that may use the route. If absent, a read needs a viewer and a write an admin. */
    needs?: OperatorRole | "nobody";
    /** Set on a route that keeps to the operator's tenants. Any other is closed to an operator who is limited to some. */
    byTenant?: true;
  }
  interface FastifyRequest {
    /** Set on every route that needs one. */
    operator: Operator;
  }
}

const isRead = (method: string): boolean => method === "GET" || method === "HEAD";

export const needOf = (method: string, needs?: OperatorRole | "nobody"): OperatorRole | "nobody" =>
  needs ?? (isRead(method) ? "viewer" : "admin");

export const wantsPage = ({ method, headers }: FastifyRequest): boolean =>
  isRead(method) && (headers.accept ?? "").includes("text/html");

/**
 * Checks access before every route, so that a route which declares nothing is protected by default. It sends the
 * refusal itself, since Bull Board would turn a thrown error into a 500.
 */
export function guard(app: FastifyInstance, store: Store): void {
  app.decorateRequest("operator");
  app.addHook("onRequest", async (request, reply) => {
    const needs = needOf(request.method, request.routeOptions.config.needs);
    if (needs === "nobody") return;

    const token = /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1];
    const secret = token ?? request.cookies[SESSION_COOKIE];
    const operator = secret && (await holderOf(store.db.sql, token ? "token" : "session", digestOf(secret)));
    if (!operator) {
      if (wantsPage(request)) return showSignIn(store, request, reply.code(401), { next: request.url });
      return refuse(reply, "signed_out", "Sign in, or send an operator's token.");
    }
    if (!token && !isRead(request.method) && originOf(request) !== "own")
      return refuse(
        reply,
        "forbidden",
        "A write with a session cookie must come from the console's own page.",
      );
    if (ROLES.indexOf(operator.role) < ROLES.indexOf(needs))
      return refuse(reply, "forbidden", `This needs the role ${needs}, and yours is ${operator.role}.`);
    const { url = "", config } = request.routeOptions;
    if (operator.tenants && !config.byTenant && /^\/(api|queues)/.test(url))
      return refuse(
        reply,
        "forbidden",
        "This is about the whole installation, and you are limited to some tenants.",
      );
    request.operator = operator;
    return undefined;
  });
}

/**
 * Defends against cross-site requests by their Sec-Fetch-Site and Origin headers, which a page cannot set. Unlike a
 * token in a form, this also covers Bull Board's writes. Browsers leave out the first header on plain HTTP.
 */
export function originOf({ headers }: FastifyRequest): "own" | "other" | "unknown" {
  const { "sec-fetch-site": site, origin, host } = headers;
  if (site) return site === "same-origin" ? "own" : "other";
  if (!origin) return "unknown";
  return URL.canParse(origin) && new URL(origin).host === host ? "own" : "other";
}
