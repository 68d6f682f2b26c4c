import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { findConfig } from "@worthit/sdk/config";
import { CONFIG_FILE, create, FILES } from "../init/files.ts";
import { completedManifest } from "../init/manifest.ts";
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
