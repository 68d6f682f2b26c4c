import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { jsonLines } from "../support/processes.ts";
import { openSite, until } from "../support/site.ts";
import { followDockerfile } from "./dockerfile.ts";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

let folder = "";
let image = {};

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "worthit-image-"));
  await chmod(folder, 0o755);
  image = await followDockerfile(CHECKOUT, folder);
  // Whatever runs from here on has only what the last stage was given.
  await rm(join(folder, "build"), { recursive: true });
}, 900_000);

afterAll(() => rm(folder, { recursive: true, force: true }));

/** As the image's user if we are root, and otherwise as ourselves. */
function inImage([program, ...args], env = {}) {
  const [uid, gid] = process.getuid() === 0 ? image.user : [];
  const child = spawn(program, args, { cwd: image.cwd, env: { ...image.env, ...env }, uid, gid });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (output[name] += text));
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
}

test("the image has the command and no build tools, and its user is not root", async () => {
  expect(await inImage([...image.entrypoint, "--version"]).ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/),
  });
  expect(image.user).toEqual([1000, 1000]);
  const has = (name) => existsSync(join(image.root, "opt/worthit/node_modules", name));
  expect(["bullmq", "typescript", "vitest", "react"].filter(has)).toEqual(["bullmq"]);
});

test("its default command runs a user's own flow from /app, is healthy, and stops on SIGTERM", async () => {
  const site = await openSite();
  await mkdir(join(image.cwd, "flows"));
  await writeFile(
    join(image.cwd, "flows/greet.ts"),
    `import { defineFlow, z } from "worthit";
     export const greet = defineFlow({
       type: "greet", queue: "expensive", data: z.object({}),
       async run(_event, { step }) {
         const answer = await step.claude("answer", { model: "answer", prompt: "Hello", worth: { minutes: 6 } });
         if (answer.ok) await step.reply("reply", { text: answer.text });
       },
     });`,
  );
  await writeFile(
    join(image.cwd, "worthit.config.ts"),
    `import { defineConfig } from "worthit";
     import { greet } from "./flows/greet.ts";
     export default defineConfig({ flows: [greet], redisPrefix: "${site.system.config.redisPrefix}" });`,
  );

  // The last of each option wins, which keeps the check on loopback and on free ports.
  const local = ["--host", "127.0.0.1", "--port", "0", "--console-port", "0"];
  const env = { ...site.env, WORTHIT_METRICS_HOST: "127.0.0.1", WORTHIT_METRICS_PORT: "0" };
  const { child, output, ended } = inImage([...image.entrypoint, ...image.command, ...local], env);
  const urlAfter = (message) =>
    until(() => {
      expect(output.stderr).toContain(message);
      return jsonLines(output.stderr).find(({ msg }) => msg === message).url;
    });
  const { port } = new URL(await urlAfter("Serving health and metrics"));
  const healthcheck = async () =>
    (await inImage(image.healthcheck, { WORTHIT_METRICS_PORT: port }).ended).code;
  await until(async () => expect(await healthcheck()).toBe(0));
  expect(await (await fetch(`${await urlAfter("The console is ready")}/login`)).text()).toContain("<html");

  await site.push({ id: "g-1", type: "greet", data: {} });
  expect(await site.reaches("g-1", "done")).toMatchObject({ route: "model" });
  child.kill("SIGTERM");
  expect((await ended).code).toBe(0);
  expect(await healthcheck()).toBe(1);
});
