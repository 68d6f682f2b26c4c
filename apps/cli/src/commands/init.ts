import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { ConfigError, messageOf } from "@worthit/flow";
import { findConfig } from "@worthit/sdk/config";
import { z } from "zod";
import { CONFIG_FILE, create, FILES } from "../init/files.ts";
import { command } from "../options.ts";
import { print } from "../print/output.ts";

const RUN_IT = [
  "  npx worthit dev                  runs it on simulated models, until Ctrl-C",
  "",
  "Then, in a second terminal:",
  "  npx worthit send events.jsonl",
  "  npx worthit cases",
  "",
  'For real models, copy .env.example to .env, fill in ANTHROPIC_API_KEY and run "npx worthit dev --live".',
];

const rowOf = (verb: string, file: string, what: string): string =>
  `${verb.padEnd(8)} ${file.padEnd(26)} ${what}`;

export const init = command("init", "start a project in this folder, overwriting no file", "init").action(
  async () => {
    // The scripts rely on our tsconfig.json, so a project that has its own keeps its own way to test.
    const manifest = existsSync("tsconfig.json") ? undefined : await completedManifest();
    const config = findConfig(undefined);
    const kept: string[] = [];

    for (const [file, what] of Object.entries(FILES)) {
      // Two configs in a folder are an error, so one in another format counts too.
      const existing = file === CONFIG_FILE ? config : undefined;
      const created = !existing && (await create(file));
      if (!created) kept.push(file);
      await print(created ? rowOf("created", file, what) : rowOf("kept", existing ?? file, "already there"));
    }
    if (manifest) {
      await writeFile("package.json", manifest);
      await print(rowOf("updated", "package.json", "TypeScript and two scripts, where it lacked them"));
    }

    await print(
      "",
      "Next:",
      ...(config ? [`  Check that ${config} has the support flow under "flows".`] : []),
      ...(kept.includes(".gitignore") ? ["  Check that .gitignore has .env and .worthit/."] : []),
      manifest
        ? "  npm install && npm test          type-checks the flow and tests it"
        : "  Run flows/support.test.ts as you run your other tests. It uses node:test.",
      ...RUN_IT,
    );
  },
);

const SCRIPTS = { typecheck: "tsc --noEmit", test: "tsc && node --test .worthit/build/flows/*.test.js" };
const TOOLS = { "@types/node": "^20.19.0", typescript: "^6.0.0" };

/** What `npm init` leaves in place of a test. */
const NO_TEST = 'echo "Error: no test specified" && exit 1';

const names = z.record(z.string(), z.string()).optional();
const Manifest = z.looseObject({ scripts: names, dependencies: names, devDependencies: names });

/** The text of package.json with the scripts and tools that it lacks, in its own order and indentation. */
async function completedManifest(): Promise<string> {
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
