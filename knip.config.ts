import { readdirSync, readFileSync } from "node:fs";
import type { KnipConfig } from "knip";

/** The root lists what its bundle imports, and so repeats the workspaces' dependencies and their optional peers. */
const bundled = ["apps", "packages"]
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}/package.json`))
  .flatMap((manifest) => Object.keys(JSON.parse(readFileSync(manifest, "utf8")).dependencies ?? {}));

export default {
  // A type in an exported signature stays exported, so that declarations can name it.
  ignoreExportsUsedInFile: { interface: true, type: true },
  ignoreBinaries: ["docker", "llama-server", "pgbouncer", "promtool", "worthit"],
  workspaces: {
    ".": {
      entry: [
        "test/**/*.check.ts",
        "test/*/vitest.config.ts",
        "test/bench/*.ts",
        "test/bench/peers/{bullmq,dbos}.ts",
        "test/bench/rig/stub.ts",
      ],
      ignoreDependencies: [...new Set(bundled), "@anthropic-ai/bedrock-sdk", "@anthropic-ai/vertex-sdk"],
    },
    "apps/console": { entry: ["web/main.tsx", "web/vite.config.ts"] },
    "packages/flow": { entry: ["test/fixtures/types.ts"] },
    "packages/services": { entry: ["test/owner.ts"] },
  },
} satisfies KnipConfig;
