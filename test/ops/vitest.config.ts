import { defineConfig } from "vitest/config";

// These checks are slow, since they restart processes and servers or run hundreds of cases, or they need programs
// such as Chromium and PgBouncer, which `.ci/run` installs and `npm test` does not.
export default defineConfig({
  test: {
    include: ["test/{ops,console}/*.check.ts"],
    globalSetup: "test/support/servers.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
  },
});
