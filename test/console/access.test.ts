import { readFile, writeFile } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { openConsole, PASSWORD } from "./support.ts";

const cookieOf = (response) => response.headers.get("set-cookie").split(";")[0];

describe("the console's door", () => {
  // The board has no login, as reported in https://github.com/felixmosh/bull-board/issues/157
  test("refuses every route without a login, every write to a viewer, and every forged write", async () => {
    const site = await openConsole();
    const [viewer, approver] = await Promise.all([site.as("viewer"), site.as("approver"), site.add("admin")]);
    const cookie = cookieOf(await site.signIn("admin"));
    const closed = site.routes
      .filter(({ url }) => url !== "/login" && url !== "/healthz")
      .concat({ method: "GET", url: "/" }, { method: "GET", url: "/overview" });
    const writes = closed.filter(({ method }) => method !== "GET" && method !== "HEAD");
    expect(writes.map(({ url }) => url)).toEqual(
      expect.arrayContaining(["/api/inbox/decide", "/queues/api/queues/pause"]),
    );

    async function notRefused(routes, status, headers) {
      const others = [];
      for (const { method, url } of routes) {
        const response = await site.request(url.replace(/:\w+|\*/g, "fast"), { method, headers });
        await response.arrayBuffer();
        if (response.status !== status) others.push(url);
      }
      return others;
    }
    expect(await notRefused(closed, 401, {})).toEqual([]);
    expect(
      await notRefused(closed, 401, { authorization: `Bearer ${site.env.WORTHIT_INGEST_TOKEN}` }),
    ).toEqual([]);
    expect(await notRefused(writes, 403, { authorization: viewer.authorization })).toEqual([]);
    for (const from of [{}, { "sec-fetch-site": "same-site" }, { origin: "http://elsewhere.example" }])
      expect(await notRefused(writes, 403, { cookie, ...from })).toEqual([]);
    expect(await notRefused(writes, 403, { authorization: approver.authorization })).toEqual([
      ...["presence", "decide", "decide-together", "take", "retry", "close"].map(
        (verb) => `/api/inbox/${verb}`,
      ),
      "/api/cases/comment",
      "/api/cases/follow-up",
      "/api/cases/wrong",
      "/api/reviews",
      "/api/signals",
      "/api/cases/cancel",
      "/api/uploads",
      "/api/labels",
    ]);

    const own = await site.request("/queues/api/queues/fast/pause", {
      method: "PUT",
      headers: { cookie, origin: site.url },
    });
    expect(own.status).toBe(200);
    const board = await site.request("/queues/api/queues", {
      headers: { authorization: viewer.authorization },
    });
    expect((await board.json()).queues.map(({ readOnlyMode }) => readOnlyMode)).toEqual([true, true, true]);
    expect((await site.request("/healthz")).status).toBe(200);
  });

  test("keeps only hashes, and ends a session at sign-out and after twelve hours", async () => {
    const site = await openConsole();
    await site.add("viewer");
    const first = await site.signIn("viewer", PASSWORD, { next: "//elsewhere.example" });
    expect(first.headers.get("location")).toBe("/");
    expect(first.headers.get("set-cookie")).toMatch(/Max-Age=43200.*HttpOnly.*SameSite=Lax/);
    const [leaving, staying] = [cookieOf(first), cookieOf(await site.signIn("viewer"))];
    const stored = JSON.stringify(await site.sql`select * from worthit.operators, worthit.credentials`);
    for (const secret of [PASSWORD, staying.split("=")[1]]) expect(stored).not.toContain(secret);

    const statusWith = async (cookie) => (await site.request("/api/session", { headers: { cookie } })).status;
    await site.request("/login", { method: "DELETE", headers: { cookie: leaving } });
    expect([await statusWith(leaving), await statusWith(staying)]).toEqual([401, 200]);
    await site.setClock(Date.now() + 12.1 * 3_600_000);
    expect(await statusWith(staying)).toBe(401);
  });

  test("allows five guesses in a quarter of an hour, even when they come at once", async () => {
    const site = await openConsole();
    await site.add("admin");
    const guesses = await Promise.all(Array.from({ length: 8 }, () => site.signIn("admin", "wrong")));
    expect(guesses.map(({ status }) => status).sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
    expect((await site.signIn("admin")).status).toBe(429);
    expect(await (await site.signIn('"><b>\0', "wrong")).text()).not.toContain("<b>");
    await site.setClock(Date.now() + 16 * 60_000);
    expect((await site.signIn("admin")).status).toBe(303);
  });

  test("opens to an operator from the command line, until they are removed", async () => {
    const site = await openConsole();
    expect(await (await site.request("/login")).text()).toContain("worthit operator add");
    const [{ password }] = await site.json("operator", "add", "night desk", "--role", "viewer");
    const cookie = cookieOf(await site.signIn("night desk", password));
    const session = () => site.request("/api/session", { headers: { cookie } });
    expect(await (await session()).json()).toMatchObject({
      name: "night desk",
      role: "viewer",
      simulated: true,
    });
    expect((await site.cli(["operator", "remove", "night desk"])).code).toBe(0);
    expect((await session()).status).toBe(401);
  });
});

test("docs/reference/openapi.json is what the routes make (UPDATE_OPENAPI=1 writes it anew)", async () => {
  const viewer = await (await openConsole()).as("viewer");
  const { body } = await viewer("openapi.json");
  if (process.env.UPDATE_OPENAPI) await writeFile("docs/reference/openapi.json", JSON.stringify(body));
  expect(JSON.parse(await readFile("docs/reference/openapi.json", "utf8"))).toEqual(body);
});
