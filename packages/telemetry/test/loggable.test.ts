import { once } from "node:events";
import { connect, createServer } from "node:net";
import { ReplyError } from "ioredis";
import { expect, test } from "vitest";
import { z } from "zod";
import { loggable } from "../src/log.ts";

const TEXT = "Ana's meter";

function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

class QueryError extends Error {}

test.each([
  ["JSON.parse", thrownBy(() => JSON.parse(TEXT))],
  ["BigInt", thrownBy(() => BigInt(TEXT))],
  ["zod", thrownBy(() => z.strictObject({}).parse({ [TEXT]: 1 }))],
  ["Redis", new ReplyError(`ERR unknown command 'xadd', with args beginning with: '${TEXT}'`)],
  [
    "a library's own error",
    new Error("It failed.", { cause: new QueryError(`Failed query. params: ${TEXT}`) }),
  ],
  ["a flow's own code", new Error(TEXT)],
  ["a thrown string", TEXT],
])("what %s quotes is left out", (_source, error) => {
  expect(`${error} ${error.cause}`).toContain("Ana");
  expect(JSON.stringify(loggable(error))).not.toContain("Ana");
});

test("the cause of an outage is kept", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  const [refused] = await once(connect(port, "127.0.0.1"), "error");

  expect(loggable(new AggregateError([refused])).cause.message).toBe(
    `connect ECONNREFUSED 127.0.0.1:${port}`,
  );
  expect(loggable(new ReplyError("OOM command not allowed"))).toMatchObject({ code: "OOM" });
});

test("a driver's message is kept, less any URL", () => {
  const error = new Error("Could not reach postgres://Ana:secret@db/worthit");
  error.stack = `Error: ${error.message}\n    at connect (/app/node_modules/postgres/src/index.js:1:1)`;
  expect(loggable(error).message).toBe("Could not reach (a URL)");
});
