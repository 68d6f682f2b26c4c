import { execFile, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { startRedis } from "@worthit/services";
import postgres from "postgres";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { openConsole } from "../console/support.ts";
import { routeTo } from "../support/messages.ts";
import { createDatabase, until } from "../support/site.ts";
import { freePort } from "./managed-servers.ts";

const SECRET = `whsec_${randomBytes(32).toString("base64")}`;

/** Debian's python3-redis serves Debian's Python, which need not be the first on the PATH. */
function findPython() {
  const found = ["python3", "/usr/bin/python3"].find(
    (path) => spawnSync(path, ["-c", "import redis"]).status === 0,
  );
  if (!found)
    throw new Error("This check needs Python 3 with its redis package, such as Debian's python3-redis.");
  return found;
}

const LANGUAGES = {
  Node: {
    program: () => process.execPath,
    extension: "mjs",
    approve: [
      "--input-type=module",
      "-e",
      'import { decide } from "./decide.mjs"; await decide(JSON.parse(process.argv[1]), true, process.argv[2]);',
    ],
    async todo({ env }) {
      const sql = postgres(env.PLATFORM_DATABASE_URL, { max: 1 });
      return [...(await sql`select id, type, data from todo`.finally(() => sql.end()))];
    },
  },
  Python: {
    program: findPython,
    extension: "py",
    approve: [
      "-c",
      "import json, sys; from decide import decide; decide(json.loads(sys.argv[1]), True, sys.argv[2])",
    ],
    async todo({ run }) {
      const dump =
        "import json; from act import db; print(json.dumps(list(db.execute('select id, type, data from todo'))))";
      const { stdout } = await run(["-c", dump]);
      return JSON.parse(stdout).map(([id, type, data]) => ({ id, type, data: JSON.parse(data) }));
    },
  },
};

/** Each code block of the page is a file, named in its first line. */
async function writePage(folder) {
  const page = await readFile("docs/guides/integration.md", "utf8");
  const blocks = [...page.matchAll(/^```\w+\n((?:\/\/|#) (\S+)\n.*?)^```$/gms)];
  expect(blocks).toHaveLength(page.match(/^```/gm).length / 2);
  for (const [, code, name] of blocks) await writeFile(join(folder, name), code);
  await mkdir(join(folder, "node_modules"));
  await symlink(resolve("."), join(folder, "node_modules/worthit"));
  for (const name of ["ioredis", "postgres", "standardwebhooks"])
    await symlink(resolve("node_modules", name), join(folder, "node_modules", name));
}

/** A whole system with the default prefix, and so a Redis of its own, and the page's files beside it. */
async function openPlatform(language, config = {}) {
  const redis = await startRedis({ announce: console.error });
  onTestFinished(redis.stop);
  const asMessage = routeTo("model");
  const site = await openConsole({
    config: { redisPrefix: "worthit", ...config },
    redisUrl: redis.url,
    script: (call) => (call.body.model === "claude-opus-5-5" ? undefined : asMessage(call)),
  });
  await writePage(site.folder);
  const ingest = await site.spawn(["ingest", "--port", "0"], { WORTHIT_WEBHOOK_SECRET: SECRET });
  for (const queue of ["fast", "expensive"])
    await site.spawn(["worker", queue], { WORTHIT_WEBHOOK_SECRET: SECRET });

  const env = {
    PATH: process.env.PATH,
    REDIS_URL: redis.url,
    INGEST_URL: ingest.url,
    CONSOLE_URL: site.url,
    WORTHIT_INGEST_TOKEN: site.env.WORTHIT_INGEST_TOKEN,
    WORTHIT_WEBHOOK_SECRET: SECRET,
    PLATFORM_DATABASE_URL: await createDatabase(undefined, { empty: true }),
    PLATFORM_ENV: "test",
  };
  const program = language.program();
  const run = (args) => promisify(execFile)(program, args, { cwd: site.folder, env });
  function start(name, ownEnv) {
    const child = spawn(program, [`${name}.${language.extension}`], {
      cwd: site.folder,
      env: { ...env, ...ownEnv },
    });
    child.stderr.resume();
    const ended = once(child, "close").then(([code]) => code);
    onTestFinished(() => void child.kill("SIGKILL"));
    return ended;
  }
  const todo = () => language.todo({ env, run });
  const hasTodo = (...types) =>
    until(async () => {
      const rows = await todo();
      expect(rows.map(({ type }) => type).sort()).toEqual(types);
      return rows;
    });
  return { site, run, start, hasTodo, send: () => run([`send.${language.extension}`]) };
}

describe.each(Object.entries(LANGUAGES))("the integration page, in %s", (_name, language) => {
  test("sends both ways, acts on each outcome once across a crash and repeats, and approves", async () => {
    const { site, run, start, hasTodo, send } = await openPlatform(language);
    const { redis, keys } = site.system;
    await send();
    await send();
    expect(await site.rests(2)).toEqual({ done: 1, waiting: 1 });
    const outcomes = await site.outcomes();

    // Outside a test the reader refuses these outcomes, and so dies with entries taken and not acknowledged.
    expect(await start("read", { PLATFORM_ENV: "production" })).toBe(1);
    expect((await redis.xpending(keys.outcomes, "platform"))[0]).toBe(outcomes.length);
    start("read");
    const rows = await hasTodo("case.replied", "case.waiting");
    for (const outcome of outcomes) await redis.xadd(keys.outcomes, "*", "event", JSON.stringify(outcome));

    const waiting = rows.find(({ type }) => type === "case.waiting").data;
    const token = (await site.as("approver")).authorization.replace("Bearer ", "");
    const approve = (data) => run([...language.approve, JSON.stringify(data), token]);
    await expect(approve({ ...waiting, shown: "another" })).rejects.toThrow("409");
    await approve(waiting);
    const approved = (await hasTodo("case.approved", "case.replied", "case.waiting")).find(
      ({ type }) => type === "case.approved",
    );
    expect(approved.data).toMatchObject({ caseId: "meter-1", by: "approver", proposal: { amount: "70.00" } });
    await until(async () => expect((await redis.xpending(keys.outcomes, "platform"))[0]).toBe(0));
    await site.expectBalanced();
  });

  test("takes the webhook's outcomes once, and refuses a changed or an old one", async () => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/`;
    const { site, start, hasTodo, send } = await openPlatform(language, { webhook: { url } });
    start("webhook", { PORT: String(port) });
    await until(async () => expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401));
    await send();
    await hasTodo("case.replied", "case.waiting");

    const [outcome] = await site.outcomes("message-1");
    async function post(signed, sent, at = new Date()) {
      const headers = {
        "webhook-id": signed.id,
        "webhook-timestamp": `${Math.floor(at.getTime() / 1000)}`,
        "webhook-signature": new Webhook(SECRET).sign(signed.id, at, JSON.stringify(signed)),
      };
      return (await fetch(url, { method: "POST", headers, body: JSON.stringify(sent) })).status;
    }
    const other = { ...outcome, id: "other" };
    expect(await post(outcome, outcome)).toBe(204);
    expect(await post(outcome, other)).toBe(401);
    expect(await post(other, other, new Date(Date.now() - 600_000))).toBe(401);
    await hasTodo("case.replied", "case.waiting");
  });
});
