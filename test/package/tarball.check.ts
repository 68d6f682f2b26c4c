import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { startSimulator } from "@worthit/simulator";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { png } from "../support/files.ts";
import { blocksOf, CHECKOUT, openProject } from "./project.ts";

// One project, which each test takes over as the one before left it.
const project = await openProject();
beforeAll(async () => {
  await project.sh(`npm pack --pack-destination "${project.folder}"`, CHECKOUT);
});
afterAll(() => project.close());

test("the tutorial works as written, from an empty folder", async () => {
  let running = false;
  for (const { language, file, code } of await blocksOf("guides/tutorial.md")) {
    if (file) await project.write(file, code);
    for (const line of language === "sh" ? code.trim().split("\n") : []) {
      if (line === "npx worthit dev") {
        await project.startDev();
        running = true;
        continue;
      }
      if (running && line.includes("worthit approve")) await project.rested();
      const output = await project.sh(line);
      if (line === "npm test") expect(output).toMatch(/pass [1-9]/);
      if (line === "npx worthit init")
        expect(await project.read("worthit.config.ts")).toContain('"America/Denver"');
    }
  }
  expect(await project.rested()).toMatchObject({
    "s-1": { state: "done", route: "template" },
    "s-2": { state: "done", route: "model" },
    "s-3": { state: "done", route: "human", reply: "We have refunded the second payment." },
    "d-1": { state: "done", reply: expect.stringContaining("7.50 USD") },
  });
  await project.stopDev();
});

test("the demo runs", async () => {
  const report = JSON.parse(await project.sh("npx worthit demo --json"));
  expect(report.simulated).toBe(true);
  expect(report.cases).toBeGreaterThan(0);
});

test("a second init changes nothing", async () => {
  const files = ["worthit.config.ts", "flows/support.ts", "package.json"];
  await project.write("flows/support.ts", `// Mine.\n${await project.read("flows/support.ts")}`);
  const before = await Promise.all(files.map(project.read));
  expect(await project.sh("npx worthit init")).not.toContain("created");
  expect(await Promise.all(files.map(project.read))).toEqual(before);
});

test("the references' examples pass, and the types need only zod and catch mistakes", async () => {
  const pages = ["flows", "pipelines", "dunning", "embedding", "receipts"];
  const blocks = (await Promise.all(pages.map((page) => blocksOf(`guides/${page}.md`)))).flat();
  for (const { file, code } of blocks) if (file) await project.write(file, code);
  await project.write("types.ts", await readFile(new URL("fixtures/types.ts", import.meta.url)));
  await project.sh("npm test && npx tsc --noEmit --skipLibCheck false");

  const dist = "node_modules/worthit/dist";
  const files = (await readdir(join(project.folder, dist))).filter((file) => file.endsWith(".d.ts"));
  const types = (await Promise.all(files.map((file) => project.read(join(dist, file))))).join("\n");
  expect(new Set(types.match(/(?<=from "|import\("|import ")[^."][^"]*/g))).toEqual(new Set(["zod"]));
});

test("the receipt's guide puts a photo before a person", async () => {
  await project.write("receipt.png", png(900, 1600));
  await project.write(
    "worthit.config.ts",
    'import { expense } from "./flows/expense.js";\nexport default { flows: [expense] };',
  );
  await project.sh("rm -r .worthit/simulated");
  await project.startDev();
  const { code } = (await blocksOf("guides/receipts.md")).find(({ language }) => language === "sh");
  const [send, inbox] = code.trim().split("\n");
  await project.sh(send);
  expect(await project.rested()).toMatchObject({ "x-1": { state: "waiting" } });
  expect(await project.sh(inbox)).toMatch(/Repay \d+\.\d\d RON for printer paper/);
  await project.stopDev();
});

test("the install stays small", async () => {
  // The project's own TypeScript is listed too, as an optional peer of one of the libraries.
  const packages = (await project.sh("npm ls --omit=dev --all --parseable | grep -v '/typescript$'"))
    .trim()
    .split("\n")
    .slice(1);
  const kilobytes = await project.sh(
    `du -skc ${packages.map((folder) => `"${folder}"`).join(" ")} | tail -n 1`,
  );
  console.info(`${packages.length} packages, ${Math.round(Number.parseInt(kilobytes, 10) / 1024)} MB`);
  expect(packages.length).toBeLessThanOrEqual(158);
  expect(Number.parseInt(kilobytes, 10) / 1024).toBeLessThanOrEqual(126);
});

test("a flow and its test load no driver, no provider's SDK and no energy flow", async () => {
  await project.write(
    "hooks.mjs",
    `import { writeSync } from "node:fs";
    export function resolve(name, context, next) { writeSync(1, name + "\\n"); return next(name, context); }`,
  );
  await project.write(
    "load.mjs",
    `import { register } from "node:module";
    register("./hooks.mjs", import.meta.url);
    await import("worthit");
    await import("worthit/testing");
    import.meta.resolve("worthit/schemas/outcome.json");`,
  );
  const loaded = (await project.sh("node load.mjs")).trim().split("\n");
  expect(new Set(loaded.filter((name) => !/^(\.|node:|worthit)/.test(name)))).toEqual(
    new Set(["zod", "big.js"]),
  );
  expect(JSON.parse(await project.read("node_modules/worthit/schemas/outcome.json")).title).toMatch(
    /outcome/,
  );
});

/** The simulator's Claude behind a key that does not look simulated, since `--live` refuses one that does. */
async function claudeWithLiveKey() {
  const simulator = await startSimulator();
  const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY } = simulator.env;
  const proxy = createServer((incoming, outgoing) => {
    const options = {
      method: incoming.method,
      headers: { ...incoming.headers, "x-api-key": ANTHROPIC_API_KEY },
    };
    const relay = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(request(ANTHROPIC_BASE_URL + incoming.url, options, relay));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    await project.stopDev();
    proxy.close();
    await simulator.close();
  });
  return { simulator, url: `http://127.0.0.1:${proxy.address().port}` };
}

test("with init's config, dev --live needs only an Anthropic key", async () => {
  const { simulator, url } = await claudeWithLiveKey();
  simulator.script(({ body }) =>
    body.model === "claude-sonnet-5" ? { json: { topic: "password" } } : { answers: { topic: "password" } },
  );
  await project.sh("rm worthit.config.ts && npx worthit init");
  const example = await project.read(".env.example");
  await project.write(
    ".env",
    `${example.replace(/^ANTHROPIC_API_KEY=$/m, "$&test-key")}ANTHROPIC_BASE_URL=${url}\n`,
  );
  await project.startDev("--live");
  await project.sh("head -n 1 events.jsonl | npx worthit send -");
  expect(await project.rested()).toMatchObject({ "s-1": { route: "template", simulated: false } });
  expect(simulator.bill().calls).toMatchObject([{ provider: "claude" }, { provider: "claude" }]);
});
