import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { createWorthit } from "../../apps/embed/src/index.ts";
import { flowOf, ownEvent, question } from "../support/flows.ts";
import { openSite } from "../support/site.ts";

const flow = flowOf(async (_, { step }) => {
  await step.claude("answer", question("So?"));
  const { value } = await step.waitFor("paid");
  const { by } = await step.human("ask", { title: "?", minutes: 1, role: "finance" });
  await step.reply("reply", { text: `${value} by ${by}` });
});

test("a host process sends, signals, decides, cancels and awaits cases", async () => {
  const site = await openSite();
  const { DATABASE_URL: databaseUrl, REDIS_URL: redisUrl } = site.env;
  const config = { flows: [flow], redisPrefix: site.system.config.redisPrefix };
  const worthit = createWorthit(config, { databaseUrl, redisUrl, env: site.env });
  onTestFinished(worthit.stop);

  expect(await worthit.send(flow, { id: "c", data: {} })).toEqual({ id: "c", status: "accepted" });
  await worthit.send(ownEvent("other"));
  await expect(worthit.waitForCase("c", { timeout: "50ms" })).rejects.toThrow("is still active");
  await worthit.start();
  await worthit.signal("c", "paid", 120);
  await worthit.waitForCase("c", { state: "waiting" });
  expect(await worthit.decide("c", { approved: true, by: "Ana" })).toMatchObject({ code: "forbidden" });
  await worthit.decide("c", { approved: true, by: "Ana", roles: ["finance"] });
  expect(await worthit.waitForCase("c")).toMatchObject({ state: "done", reply: "120 by Ana" });

  await worthit.cancel("other", { by: "Ana" });
  expect(await worthit.getCase("other")).toMatchObject({ state: "done", cancelled: true });
  await worthit.stop();
  await site.expectBalanced();
});

test.each([
  ["lives through a flow's stray error, and ends by itself after stop()", "await worthit.stop()", 0],
  ["still ends on an error of its own", 'setTimeout(() => { throw new Error("The host\'s own") })', 1],
])("a host process %s", async (_, last, status) => {
  const site = await openSite();
  const dist = (name) => new URL(`../../dist/${name}.js`, import.meta.url);
  const host = `
    import { defineFlow, z } from "${dist("index")}";
    import { createWorthit } from "${dist("embed")}";
    const stray = defineFlow({ type: "stray", data: z.unknown(), run: async () => void Promise.reject(new Error("Stray")) });
    const { DATABASE_URL: databaseUrl, REDIS_URL: redisUrl } = process.env;
    const worthit = createWorthit({ flows: [stray], redisPrefix: "${site.system.config.redisPrefix}" }, { databaseUrl, redisUrl });
    await worthit.start(["fast"]);
    await worthit.send(stray, { id: "c" });
    console.log((await worthit.waitForCase("c")).state);
    ${last};`;
  const ended = spawnSync(process.execPath, ["--input-type=module", "-e", host], {
    env: site.env,
    encoding: "utf8",
    timeout: 60_000,
  });
  expect(ended, ended.stderr).toMatchObject({ status, stdout: "done\n" });
});
