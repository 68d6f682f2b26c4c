import { expect } from "vitest";
import { messageEvent } from "../support/messages.ts";
import { PASSWORD } from "./managed-servers.ts";

export const START = ["start", "--port", "0", "--console-port", "0"];

/** The doctor's first finding for each code, as "status: message remedy". */
export async function doctor(site, env = {}, ...flags) {
  const { stdout, stderr } = await site.cli(["doctor", "--json", ...flags], { env });
  for (const secret of [PASSWORD, encodeURIComponent(PASSWORD), "p@ss"])
    expect(stdout + stderr).not.toContain(secret);
  const { checks } = JSON.parse(stdout);
  return Object.fromEntries(
    checks
      .reverse()
      .map(({ code, status, message, remedy }) => [code, `${status}: ${message} ${remedy ?? ""}`]),
  );
}

/** Signs in to a console of its own, and gives a caller of any path. A body makes the call a POST. */
export async function signIn(site, env) {
  await site.cli(["operator", "add", "admin", "--role", "admin"], { env });
  const token = (await site.cli(["operator", "token", "admin"], { env })).stdout.trim();
  const { url } = await site.spawn(["console", "--port", "0"], env);
  return async (path, body) => {
    const headers = { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) };
    const response = await fetch(url + path, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.status, `${path}: ${text}`).toBe(200);
    return response.headers.get("content-type").includes("json") ? JSON.parse(text) : text;
  };
}

export const messages = (name, count, rest) =>
  Array.from({ length: count }, (_, index) => messageEvent(`${name}-${index}`, undefined, rest));

/** A role's warnings and errors, but for the one that a new console always has. */
export const troublesOf = (role) =>
  role.output.stderr
    .split("\n")
    .filter((line) => /"level":"(warn|error)"/.test(line) && !line.includes("Nobody can sign in"));
