import { inject, onTestFinished, test } from "vitest";
import { ask, askEvent } from "../support/flows.ts";
import { startProxy } from "../support/proxy.ts";
import { openSite } from "../support/site.ts";

test("when every connection to Redis goes silent without closing, work goes on over new ones", async () => {
  const proxy = await startProxy(inject("redisUrl"));
  onTestFinished(proxy.close);
  const site = await openSite({ config: { flows: [ask] }, redisUrl: proxy.url });
  await site.run(["ingest", "expensive"]);
  await site.push(askEvent("before"));
  await site.reaches("before", "done");

  proxy.halfOpen(() => true);
  const platform = site.system.redis.duplicate({ enableOfflineQueue: true });
  await platform.xadd(site.system.keys.events, "*", "event", JSON.stringify(askEvent("after")));
  platform.disconnect();
  await site.reaches("after", "done");
});
