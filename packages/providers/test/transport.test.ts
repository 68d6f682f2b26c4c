import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClaude } from "../src/claude/index.ts";
import { createJev } from "../src/jev/index.ts";
import { call, claudeRequest, closed, jevRequest, KEY } from "./fixtures.ts";
import { reply, serve } from "./server.ts";

const saying = (content) => ({ ...claudeRequest, messages: [{ role: "user", content }] });

const providers = [
  { prefix: "TYPESAFE", create: createJev, requestOf: (state) => ({ ...jevRequest, state }) },
  {
    prefix: "ANTHROPIC",
    create: (access, env) => createClaude({ via: "anthropic", ...access }, env),
    requestOf: saying,
  },
  {
    prefix: "ANTHROPIC_FOUNDRY",
    create: (access, env) => createClaude({ via: "foundry", deployments: {}, ...access }, env),
    requestOf: saying,
  },
];

function failed(kind, charge, words = "") {
  return { result: { failure: { kind, message: expect.stringContaining(words) } }, charge: { kind: charge } };
}

function cutAfter(status) {
  return (response) => response.writeHead(status).write("{", () => response.destroy());
}

function endless(status) {
  const chunk = Buffer.alloc(1024 * 1024, " ");
  return (response) => {
    response.on("drain", () => response.write(chunk));
    response.writeHead(status).write(chunk);
  };
}

describe.each(providers)("$prefix", ({ prefix, create, requestOf }) => {
  const ask = (baseUrl, options = {}, content = "Hello") =>
    closed(create({ apiKey: KEY, baseUrl })).ask(requestOf(content), { ...call, ...options });

  test("a refused connection is not billed", async () => {
    const { url, stop } = await serve(() => {});
    await stop();
    const attempt = await ask(url);
    expect(attempt).toMatchObject(failed("unavailable", "none", "ECONNREFUSED"));
    expect(attempt.result.failure.message).toContain(`${prefix}_BASE_URL`);
  });

  test("a time-out before the connection is ready is not billed", async () => {
    const sockets = [];
    const mute = createServer((socket) => sockets.push(socket));
    await once(mute.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void mute.close());

    const attempt = await ask(`https://127.0.0.1:${mute.address().port}`, { timeoutMs: 100 });
    await expect.poll(() => sockets.length).toBeGreaterThan(0);
    for (const socket of sockets) socket.destroy();
    expect(attempt).toMatchObject(failed("unavailable", "none", "timed out after 100 ms"));
  });

  test.each([
    ["no reply", (_, passTime) => passTime()],
    [
      "a body that stalls",
      (response, passTime) =>
        response.writeHead(200).write("{", () => setImmediate(() => setImmediate(passTime))),
    ],
  ])("a time-out on %s may be billed", async (_, script) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { url } = await serve((response) => script(response, () => vi.advanceTimersByTime(call.timeoutMs)));
    expect(await ask(url)).toMatchObject(failed("unavailable", "unknown", "timed out after 10000 ms"));
  });

  test.each([
    ["a cut before the reply", (response) => response.destroy(), "unavailable", "unknown", "no whole reply"],
    ["a cut within an answer", cutAfter(200), "unavailable", "unknown", "no whole reply"],
    ["a cut within a 429", cutAfter(429), "rate_limited", "none", "429"],
    ["a cut within a 500", cutAfter(500), "unavailable", "unknown", "500"],
    ["a 200 with HTML", reply(200, "<html>Sign in</html>"), "unavailable", "unknown", "proxy"],
    ["a 200 with nothing", reply(200, ""), "unavailable", "unknown", "proxy"],
    ["a 200 with other JSON", reply(200, { ok: true }), "unavailable", "unknown", "proxy"],
    ["a 200 with null", reply(200, null), "unavailable", "unknown", "proxy"],
    ["an answer without end", endless(200), "unavailable", "unknown", "the reply passed"],
    ["an error without end", endless(401), "bad_key", "none", `${prefix}_API_KEY`],
    ["a 407", reply(407, ""), "rejected", "none", "407"],
    ["a 421", reply(421, ""), "rejected", "none", "421"],
    ["a redirect", reply(307, "", { location: "/moved" }), "rejected", "none", `${prefix}_BASE_URL`],
  ])("%s takes one request", async (_, script, kind, charge, words) => {
    const { url, seen } = await serve(script);
    const attempt = await ask(url);
    expect(attempt).toMatchObject(failed(kind, charge, words));
    expect(JSON.stringify(attempt)).not.toContain(KEY);
    expect(seen).toHaveLength(1);
  });

  test.each([
    [{}, null],
    [{ "retry-after": "2" }, 2000],
    [{ "retry-after": "2", "retry-after-ms": "1500" }, 1500],
    [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, 0],
    [{ "retry-after": "999999999" }, 3_600_000],
    [{ "retry-after": "soon" }, null],
  ])("a 429 with %j asks for a wait of %s ms", async (headers, retryAfterMs) => {
    const { url } = await serve(reply(429, "", headers));
    expect((await ask(url)).result.failure).toMatchObject({ kind: "rate_limited", retryAfterMs });
  });

  test("lone surrogates are mended, and all else is sent as written", async () => {
    const { url, seen } = await serve(reply(200, ""));
    const text = "ș \ud83d 😀 \\\udc00 \\ud800 \u0000";
    await ask(url, {}, text);
    expect(seen[0].text).toContain(JSON.stringify(text.toWellFormed()));
  });

  test("a request that is not JSON is rejected unsent", async () => {
    const { url, seen } = await serve(reply(200, ""));
    expect(await ask(url, {}, [{ amount: 1n }])).toMatchObject(failed("rejected", "none", "bigint"));
    expect(seen).toHaveLength(0);
  });

  test("a closed client resolves without sending", async () => {
    const { url } = await serve(reply(200, ""));
    const client = closed(create({ apiKey: KEY, baseUrl: url }));
    await client.close();
    expect(await client.ask(requestOf("Hello"), call)).toMatchObject(failed("unavailable", "none"));
  });

  test.each([
    [{ apiKey: " " }, "_API_KEY"],
    [{ apiKey: `${KEY}\nmore` }, "_API_KEY"],
    [{ baseUrl: KEY }, "_BASE_URL"],
    [{ baseUrl: `http://user:${KEY}@127.0.0.1` }, "_BASE_URL"],
  ])("the setting %j is refused by name, and not repeated", (setting, suffix) => {
    const start = () => create({ apiKey: KEY, baseUrl: "http://127.0.0.1", ...setting });
    expect(start).toThrow(prefix + suffix);
    expect(start).not.toThrow(KEY);
  });
});

test.each(providers)(
  "$prefix: a call goes through the proxy, a refused tunnel is unsent, and loopback is direct",
  async ({ create, requestOf }) => {
    const tunnels = [];
    const proxy = createServer((socket) =>
      socket.once("data", (head) => {
        tunnels.push(String(head).split("\r")[0]);
        socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
      }),
    );
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const url = `http://127.0.0.1:${proxy.address().port}`;
    const askAt = (baseUrl) =>
      closed(create({ apiKey: KEY, baseUrl }, { HTTPS_PROXY: url, HTTP_PROXY: url })).ask(
        requestOf("Hello"),
        call,
      );

    // This address is not counted as loopback, yet a call that went to it directly would stay on the machine.
    expect(await askAt("https://0.0.0.0:8443")).toMatchObject({
      result: { failure: { kind: "unavailable" } },
      charge: { kind: "none" },
    });
    const near = await serve(reply(401, {}));
    expect(await askAt(near.url)).toMatchObject({ result: { failure: { kind: "bad_key" } } });
    expect(tunnels).toEqual(["CONNECT 0.0.0.0:8443 HTTP/1.1"]);
  },
);
