import type { Store } from "@worthit/cases";
import type { FastifyReply, FastifyRequest } from "fastify";
import { LOGIN_WINDOW_MINUTES, listOperators } from "./operators.ts";

const WORDS = {
  en: {
    title: "Sign in",
    name: "Name",
    password: "Password",
    wrong: "The name or the password is wrong.",
    limited: `Too many attempts. Try again in ${LOGIN_WINDOW_MINUTES} minutes.`,
    stale: "This link no longer works.",
    nobody: "There are no operators yet. Add the first in a terminal:",
  },
  ro: {
    title: "Autentificare",
    name: "Nume",
    password: "Parolă",
    wrong: "Numele sau parola nu sunt corecte.",
    limited: `Prea multe încercări. Reveniți peste ${LOGIN_WINDOW_MINUTES} minute.`,
    stale: "Acest link nu mai este valabil.",
    nobody: "Încă nu există operatori. Adăugați-l pe primul din terminal:",
  },
};

export const ADD_OPERATOR = "worthit operator add NAME --role admin";

const STYLE = `
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
  body { margin: 0; min-height: 100dvh; display: grid; place-items: center;
    background: light-dark(#f5f6f4, #111513); color: light-dark(#1b211e, #e6ebe8); }
  main { box-sizing: border-box; width: min(23rem, 100vw - 2rem); padding: 2rem; border-radius: 12px;
    background: light-dark(#fff, #1a1f1c); border: 1px solid light-dark(#dfe3df, #2d3530); }
  h1 { margin: 0 0 1.25rem; font-size: 1.5rem; letter-spacing: -0.02em; }
  h1 span { color: light-dark(#0f6b4a, #5fd0a0); }
  form { display: grid; gap: 1rem; }
  label { display: grid; gap: 0.25rem; font-size: 0.875rem; font-weight: 600; }
  input, button { min-width: 0; padding: 0.6rem 0.75rem; border-radius: 8px; font: 1rem system-ui, sans-serif; }
  input { border: 1px solid light-dark(#8b958f, #66726b); background: none; color: inherit; }
  button { margin-top: 0.25rem; border: 0; font-weight: 600; cursor: pointer;
    background: light-dark(#0f6b4a, #5fd0a0); color: light-dark(#fff, #0b1a13); }
  p { margin: 0 0 1rem; font-size: 0.875rem; }
  [role="alert"] { color: light-dark(#b3261e, #ff9d94); }`;

const escaped = (text: string): string => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

export interface SignIn {
  next?: string;
  name?: string;
  trouble?: "wrong" | "limited" | "stale";
}

/**
 * The sign-in page has no separate script or style file, so nothing else must be served to someone who is not
 * signed in.
 */
export async function showSignIn(
  { db }: Store,
  { cookies, headers }: FastifyRequest,
  reply: FastifyReply,
  { next = "/", name = "", trouble }: SignIn,
): Promise<FastifyReply> {
  const language = (cookies.worthit_language ?? headers["accept-language"])?.startsWith("ro") ? "ro" : "en";
  const words = WORDS[language];
  const nobody = (await listOperators(db.sql)).length === 0;
  return reply.type("text/html; charset=utf-8").send(`<!doctype html>
<html lang="${language}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${words.title} · worthit</title>
<style>${STYLE}</style>
<main>
  <h1>worth<span>it</span></h1>
  ${nobody ? `<p>${words.nobody} <code>${ADD_OPERATOR}</code></p>` : ""}
  ${trouble ? `<p role="alert">${words[trouble]}</p>` : ""}
  <form method="post" action="/login">
    <input type="hidden" name="next" value="${escaped(next)}">
    <label>${words.name} <input name="name" value="${escaped(name)}" autocomplete="username" autocapitalize="none" required autofocus></label>
    <label>${words.password} <input name="password" type="password" autocomplete="current-password" required></label>
    <button>${words.title}</button>
  </form>
</main>
</html>`);
}
