import { defineConfig } from "vitest/config";

// These checks install from a package registry and take minutes, so they are no part of `npm test`.
export default defineConfig({
  test: { include: ["test/package/*.check.ts"], testTimeout: 600_000, hookTimeout: 600_000, bail: 1 },
});
