import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../packages/services/src/programs.ts";
import { redis } from "../../packages/services/src/redis.ts";
import { ask, askEvent } from "../support/flows.ts";
import { openSite, until } from "../support/site.ts";
import { freePort } from "./managed-servers.ts";

async function startNode(settings, ...flags) {
  const folder = await mkdtemp(join(tmpdir(), "worthit-redis-"));
  const port = await freePort();
  await writeFile(
    join(folder, "node.conf"),
    ["bind 127.0.0.1", `port ${port}`, 'save ""', ...settings].join("\n"),
  );
  const { path, env } = await findProgram(redis);
  const server = spawn(path, [join(folder, "node.conf"), ...flags], { cwd: folder, env, stdio: "ignore" });
  const admin = new Redis(port, "127.0.0.1", { maxRetriesPerRequest: null }).on("error", () => {});
  onTestFinished(async () => {
    admin.disconnect();
    if (server.kill("SIGKILL")) await once(server, "exit");
    await rm(folder, { recursive: true });
  });
  await admin.ping();
  return { port, admin, kill: () => server.kill("SIGKILL") };
}

async function siteOn(redisUrl, config) {
  const site = await openSite({ redisUrl, config: { flows: [ask], ...config } });
  await site.run();
  return Object.assign(site, {
    async answers(id) {
      await until(() => site.push(askEvent(id)));
      await site.reaches(id, "done");
      expect((await site.outcomes(id)).map(({ type }) => type)).toContain("case.replied");
    },
  });
}

test("work goes on after Sentinel has promoted a replica", async () => {
  const primary = await startNode(["repl-diskless-sync-delay 0"]);
  const replica = await startNode([`replicaof 127.0.0.1 ${primary.port}`]);
  await until(async () => expect(await replica.admin.info("replication")).toContain("master_link_status:up"));
  const watch = [
    `sentinel monitor main 127.0.0.1 ${primary.port} 1`,
    "sentinel down-after-milliseconds main 500",
  ];
  const sentinel = await startNode(watch, "--sentinel");
  await until(async () => expect(await sentinel.admin.call("SENTINEL", "replicas", "main")).toHaveLength(1));

  const site = await siteOn(`redis+sentinel://127.0.0.1:${sentinel.port}/main`);
  await site.answers("before");
  primary.kill();
  await site.answers("after");
  await site.expectBalanced();
});

test("on a cluster, a prefix with a tag works and one without is refused", async () => {
  const nodes = [];
  for (const range of [
    [0, 8191],
    [8192, 16_383],
  ]) {
    const bus = await freePort();
    const node = await startNode([
      "cluster-enabled yes",
      `cluster-port ${bus}`,
      "cluster-announce-ip 127.0.0.1",
    ]);
    await node.admin.call("CLUSTER", "ADDSLOTSRANGE", ...range);
    await nodes[0]?.admin.call("CLUSTER", "MEET", "127.0.0.1", node.port, bus);
    nodes.push(node);
  }
  for (const { admin } of nodes)
    await until(async () => expect(await admin.call("CLUSTER", "INFO")).toContain("cluster_state:ok"));

  const url = `redis+cluster://${nodes.map(({ port }) => `127.0.0.1:${port}`)}`;
  await expect(siteOn(url)).rejects.toThrow("Give redisPrefix a tag");
  for (const redisPrefix of ["{a}", "{b}"]) await (await siteOn(url, { redisPrefix })).answers("c");
});
