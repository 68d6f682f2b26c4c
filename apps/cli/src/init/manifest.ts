import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { ConfigError, messageOf } from "@worthit/engine/runtime";
import { z } from "zod";

const SCRIPTS = { typecheck: "tsc --noEmit", test: "tsc && node --test .worthit/build/flows/*.test.js" };
const TOOLS = { "@types/node": "^20.19.0", typescript: "^6.0.0" };

/** What `npm init` leaves in place of a test. */
const NO_TEST = 'echo "Error: no test specified" && exit 1';

const names = z.record(z.string(), z.string()).optional();
const Manifest = z.looseObject({ scripts: names, dependencies: names, devDependencies: names });

/** The text of package.json with the scripts and tools that it lacks, in its own order and indentation. */
export async function completedManifest(): Promise<string> {
  const text = existsSync("package.json") ? await readFile("package.json", "utf8") : "{}";
  const { original, scripts = {}, dependencies = {}, devDependencies } = parsed(text);
  const own = Object.entries(scripts).filter(([, script]) => script !== NO_TEST);
  const tools = Object.entries(TOOLS).filter(([name]) => !(name in dependencies));
  // Only a project with nothing in it yet can be given a module system.
  const isNew = Object.keys(original).every((key) => key === "dependencies");
  const completed = {
    ...(isNew && { private: true, type: "module" }),
    ...original,
    scripts: withMissing(Object.fromEntries(own), Object.entries(SCRIPTS)),
    devDependencies: withMissing(devDependencies ?? {}, tools),
  };
  return `${JSON.stringify(completed, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
}

const withMissing = (own: Record<string, string>, more: [string, string][]): Record<string, string> => ({
  ...own,
  ...Object.fromEntries(more.filter(([name]) => !(name in own))),
});

function parsed(text: string): z.infer<typeof Manifest> & { original: object } {
  try {
    const original: object = JSON.parse(text.trimStart());
    return { ...Manifest.parse(original), original };
  } catch (cause) {
    const why = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
    throw new ConfigError(`package.json cannot be read, so nothing was written: ${why}`, { cause });
  }
}
