import { ReplyError } from "ioredis";
import { expect, test } from "vitest";
import { z } from "zod";
import { loggable } from "../src/watch/loggable.ts";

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
  ["a URL", new Error("Could not reach postgres://Ana:secret@db/worthit")],
  ["a thrown string", TEXT],
])("what %s quotes is left out", (_source, error) => {
  expect(`${error} ${error.cause}`).toContain("Ana");
  expect(JSON.stringify(loggable(error))).not.toContain("Ana");
});

test("the cause of an outage is kept", () => {
  const refused = Object.assign(new Error("connect ECONNREFUSED 127.0.0.1:5432"), { code: "ECONNREFUSED" });
  expect(loggable(new AggregateError([refused])).cause).toMatchObject({ message: refused.message });
  expect(loggable(new ReplyError("OOM command not allowed"))).toMatchObject({ code: "OOM" });
});
