import { defineConfig } from "tsdown";

// The workspace packages are bundled. Everything in the root's `dependencies` stays an import.
export default defineConfig({
  entry: {
    cli: "apps/cli/src/main.ts",
    index: "packages/sdk/src/index.ts",
    energy: "packages/sdk/src/energy.ts",
    embed: "apps/embed/src/index.ts",
    testing: "packages/sdk/src/testing.ts",
  },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: false,
  // No module is imported for its effect, so a user's flow loads no driver and no provider's SDK.
  treeshake: { moduleSideEffects: false },
  // Every flow reads lengths of time, and a user's flow should need only zod and big.js.
  deps: { alwaysBundle: ["ms"] },
  copy: [
    { from: "node_modules/ms/license.md", to: "dist/licenses/ms" },
    { from: "packages/cases/src/postgres/migrations", to: "dist" },
    { from: "apps/cli/src/init/templates", to: "dist" },
  ],
});
