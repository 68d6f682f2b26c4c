import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

/** Public invoices, meter series and recorded answers. Their licences keep them out of this repository. */
const data = resolve(process.env.WORTHIT_TEST_DATA ?? "../shared/data");
const hasData = existsSync(data);
if (!hasData)
  console.warn("Skipping the *.data.test.ts suite: set WORTHIT_TEST_DATA to the public test data's folder.");

export default defineConfig({
  test: {
    env: { WORTHIT_TEST_DATA: hasData ? data : "" },
    testTimeout: 90_000,
    hookTimeout: 60_000,
    // Most system tests wait on other processes, so more files than cores can run at once.
    maxWorkers: 4,
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["{apps,packages}/*/test/**/*.test.ts"], isolate: false },
      },
      {
        extends: true,
        test: {
          name: "system",
          include: ["test/**/*.test.ts"],
          globalSetup: "test/support/servers.ts",
          isolate: false,
        },
      },
    ],
  },
});
