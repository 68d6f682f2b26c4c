import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadConfig, resolveConfig } from "../src/config/index.ts";

async function loaded(name, content) {
  const folder = await mkdtemp(join(tmpdir(), "worthit-config-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, name), content);
  return loadConfig(join(folder, name));
}

describe("the config", () => {
  test("has the documented defaults, and keeps those beside a key that is set", () => {
    const { rules, policy, flows } = resolveConfig({
      budgets: { expensive: { month: "100.50 RON" }, fast: { day: null } },
    });
    expect(rules).toMatchObject({
      currency: "RON",
      usdRate: "4.6",
      operatorPerHour: "50",
      worthIt: { ratio: "3", nightlyRatio: "1" },
    });
    expect(rules.budgets).toMatchObject({
      fast: { day: null },
      expensive: { day: { amount: "5", currency: "USD" }, month: { amount: "100.50", currency: "RON" } },
    });
    expect(policy.thresholds).toMatchObject({
      escalate: 0.6,
      template: 0.85,
      fromStatement: 0.85,
      review: 0.6,
      urgent: 2.5,
      danger: 0.5,
    });
    expect([...flows.keys()]).toEqual(["message", "discrepancy", "invoice"]);
  });

  test.each([
    [{ budget: {} }, "budget: there is no such key"],
    [{ budgets: { fast: { week: "1 USD" } } }, "budgets.fast.week: there is no such key"],
    [
      { budgets: { fast: { day: 5 } } },
      'budgets.fast.day: expected an amount and a currency, such as "2 USD"',
    ],
    [{ budgets: { fast: { day: "5 EUR" } } }, "budgets.fast.day: expected USD or RON"],
    [{ currency: "EUR" }, "usdRate: is needed"],
    [{ timeZone: "Bucharest" }, "timeZone: expected a zone"],
    [{ thresholds: { templat: 0.9 } }, "thresholds.templat: no flow has such a key"],
    [{ settings: { meters: { tolerance: 3 } } }, "settings.meters.tolerance: there is no such key"],
    [{ thresholds: { danger: 50 } }, "thresholds.danger: expected a figure like 0.5"],
    [{ budgets: { fast: { day: "1.000 RON" } } }, "budgets.fast.day: could mean thousands"],
    [{ flows: ["mesage"] }, "flows[0]: expected a flow"],
    [{ models: { answer: "claude-typo" } }, 'models.answer: "claude-typo" has no price'],
    [{ models: { answer: "jev-latest" } }, "models.answer: expected a chat model"],
    [{ prices: { m: { input: null, output: 1 } } }, "prices.m.input: expected a number"],
  ])("refuses %j", (input, message) => {
    expect(() => resolveConfig(input)).toThrow(message);
  });

  // A missing price turns the budget off, as reported in https://github.com/BerriAI/litellm/issues/40741
  // A price in the wrong unit blocks all work, as reported in https://github.com/BerriAI/litellm/issues/20615
  test("refuses a price of zero, or in the wrong unit", () => {
    const pricedAt = (input) => () => resolveConfig({ prices: { m: { input, output: 15 } } });
    expect(pricedAt(0)).toThrow("prices.m.input: cannot be zero");
    for (const input of [3_000_000, 0.000003])
      expect(pricedAt(input)).toThrow("prices.m.input: expected dollars per million tokens");
  });

  const json = '{\r\n  // The community\'s rate\r\n  "operatorPerHour": 60,\r\n}';
  test.each([
    ["JSON with comments and CRLF", "c.json", json],
    ["JSON with a byte-order mark", "c.json", `\ufeff${json}`],
    ["JSON in UTF-16", "c.json", Buffer.from(`\ufeff${json}`, "utf16le")],
    ["JavaScript", "c.js", "export default { operatorPerHour: 30 * 2 };"],
    [
      "TypeScript in UTF-16",
      "c.ts",
      Buffer.from("\ufeffconst rate: number = 60;\r\nexport default { operatorPerHour: rate };", "utf16le"),
    ],
  ])("is read from %s", async (_, name, content) => {
    expect((await loaded(name, content)).rules.operatorPerHour).toBe("60");
  });

  test("names the line of broken JSON, and a missing default export", async () => {
    await expect(loaded("c.json", '{\n  "usdRate": 4,6\n}')).rejects.toThrow(
      /c\.json: not valid JSON at line 2/,
    );
    await expect(loaded("c.ts", "export const config = {};")).rejects.toThrow("needs a default export");
  });
});
