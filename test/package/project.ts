import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, vi } from "vitest";
import { jsonLines } from "../support/processes.ts";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** The registry's settings stay. Keys, addresses and whatever ties a process to the checkout go. */
const FOREIGN =
  /^(ANTHROPIC_|TYPESAFE_|WORTHIT_|DATABASE_URL|REDIS_URL|NODE_(ENV|PATH)|npm_config_local_prefix)/;

/** The fenced blocks of a page in docs/. One with a title is a file. */
export async function blocksOf(page) {
  const text = await readFile(join(CHECKOUT, "docs", page), "utf8");
  const blocks = text.matchAll(/^```(\w+)(?: title="(.+)")?\n([\s\S]*?)^```$/gm);
  return [...blocks].map(([, language, file, code]) => ({ language, file, code }));
}

/** An empty folder outside the checkout, and a user's two terminals in it. */
export async function openProject() {
  const folder = await mkdtemp(join(tmpdir(), "worthit-package-"));
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !FOREIGN.test(name)));
  env.PATH = env.PATH.split(":")
    .filter((entry) => !entry.startsWith(CHECKOUT))
    .join(":");
  env.TZ = "America/Denver";
  let dev = null;

  const project = {
    folder,
    read: (file) => readFile(join(folder, file), "utf8"),
    write: (file, text) => writeFile(join(folder, file), text),

    async sh(line, cwd = folder) {
      try {
        return (await promisify(execFile)("sh", ["-c", line], { cwd, env })).stdout;
      } catch (error) {
        throw new Error(`${error.message}\n${error.stdout}`);
      }
    },

    /** Waits until no case is active, and returns them all by id. */
    rested: () =>
      vi.waitFor(
        async () => {
          const cases = jsonLines(await project.sh("node_modules/.bin/worthit cases --json"));
          expect(cases.map(({ state }) => state)).not.toContain("active");
          return Object.fromEntries(cases.map((view) => [view.id, view]));
        },
        { timeout: 120_000, interval: 200 },
      ),

    async startDev(...args) {
      await project.stopDev();
      const child = spawn("node_modules/.bin/worthit", ["dev", ...args], { cwd: folder, env });
      dev = { child, ended: once(child, "close") };
      let output = "";
      const printed = new Promise((resolve) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.on("data", (text) => {
            output += text;
            const found = /POST (\S+) +\(bearer token (\S+)\)/.exec(output);
            if (found) resolve(found);
          });
        }
      });
      const died = dev.ended.then(() => Promise.reject(new Error(`worthit dev ended: ${output}`)));
      [, env.INGEST_URL, env.INGEST_TOKEN] = await Promise.race([printed, died]);
    },

    async stopDev() {
      dev?.child.kill("SIGINT");
      await dev?.ended;
    },

    async close() {
      await project.stopDev();
      await rm(folder, { recursive: true, force: true });
    },
  };
  return project;
}
