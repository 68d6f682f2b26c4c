import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite } from "../support/site.ts";

describe("the command", () => {
  // A missing price turns the budget off, as reported in https://github.com/BerriAI/litellm/issues/40741
  test("refuses a wrong set-up with exit code 2, and names the setting", async () => {
    const site = await openSite();
    await writeFile(join(site.folder, "unpriced.json"), '{ "models": { "answer": "claude-typo" } }');
    const refusals = [
      [["worker", "fast"], { TYPESAFE_API_KEY: "" }, "TYPESAFE_API_KEY"],
      [["worker", "expensive"], { ANTHROPIC_API_KEY: "" }, "ANTHROPIC_API_KEY"],
      [["worker", "expensive", "--config", "unpriced.json"], {}, 'models.answer: "claude-typo" has no price'],
      [["worker", "expensive"], { ANTHROPIC_API_KEY: "a-real-key" }, "This database is simulated for life"],
      [["cases"], { DATABASE_URL: "", REDIS_URL: "" }, "DATABASE_URL is not set"],
      [["worker", "slow"], {}, "fast, expensive, nightly"],
    ];
    for (const [args, env, named] of refusals) {
      expect(await site.cli(args, { env })).toMatchObject({
        code: 2,
        stdout: "",
        stderr: expect.stringContaining(named),
      });
    }
  });

  test("runs every role in one process, from a TypeScript config and a .env file", async () => {
    const site = await openSite({ script: routeTo("template") });
    const config = `import { defineConfig } from "worthit";
      const operatorPerHour: number = 120;
      export default defineConfig({ operatorPerHour, redisPrefix: "${site.system.config.redisPrefix}" });`;
    await writeFile(join(site.folder, "own.config.ts"), config);
    await writeFile(join(site.folder, ".env"), "WORTHIT_CONFIG=own.config.ts\n");
    const all = await site.spawn(["start", "--port", "0", "--console-port", "0"]);

    const sent = await site.cli(["send", "-"], {
      input: JSON.stringify(messageEvent("m-1", "De ce am de plată 112 lei?\u001b[2J")),
    });
    expect(sent).toMatchObject({ code: 0, stdout: expect.stringContaining("1 accepted") });
    await site.reaches("m-1", "done");
    expect((await site.ledger()).at(-1)).toMatchObject({ savedMinutes: 6, value: "12" });

    const { stdout } = await site.cli(["case", "m-1"]);
    expect(stdout).toContain("intent: statement_explanation (confidence 0.93)");
    expect(stdout).not.toContain("\u001b");
    expect((await all.signal("SIGTERM")).code).toBe(0);
    expect(await site.sql`select from worthit.workers`).toHaveLength(0);
  });
});
