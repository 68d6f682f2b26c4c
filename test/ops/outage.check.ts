import { setTimeout as sleep } from "node:timers/promises";
import { startRedis } from "@worthit/services";
import { onTestFinished, test } from "vitest";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, until } from "../support/site.ts";

// Workers stay idle once Redis is back, as reported in https://github.com/taskforcesh/bullmq/issues/2964
test("workers go back to work unaided after ten seconds without Redis", async () => {
  const redis = await startRedis({ announce: console.error });
  onTestFinished(redis.stop);
  const site = await openSite({ redisUrl: redis.url, script: routeTo("model") });
  await site.run();
  await site.push(messageEvent("before"));
  await site.reaches("before", "done");

  await redis.halt();
  // The length is the point: it outlasts a worker's blocking read and the client's first tries to reconnect.
  await sleep(10_000);
  await redis.resume();
  await until(() => site.push(messageEvent("after")));
  await site.reaches("after", "done");
  await site.expectBalanced();
});
