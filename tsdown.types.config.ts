import { defineConfig } from "tsdown";

// The library's types, in files that import only zod. They take longer than the code, and no test needs them.
export default defineConfig({
  entry: {
    index: "packages/sdk/src/index.ts",
    energy: "packages/sdk/src/energy.ts",
    testing: "packages/sdk/src/testing.ts",
    embed: "apps/embed/src/index.ts",
  },
  fixedExtension: false,
  clean: false,
  dts: { eager: true, emitDtsOnly: true, tsconfig: "tsconfig.json" },
  // The code bundles these, but no public type comes from them, so their declarations are left unread.
  deps: { neverBundle: [/^@anthropic-ai\//, /^@opentelemetry\//, /^drizzle-orm/] },
  treeshake: { moduleSideEffects: false },
});
