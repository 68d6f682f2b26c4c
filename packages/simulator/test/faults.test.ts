import { expect, test, vi } from "vitest";
import { startSimulator } from "../src/index.ts";
import { ask, jevOf, start } from "./support.ts";

test.each([
  ["no_credit", 402, { status: 400, apiMessage: expect.stringContaining("credit balance is too low") }, 0],
  ["bad_key", 401, { status: 401 }, 0],
  ["rate_limited", 429, { status: 429, type: "rate_limit_error" }, 0],
  ["spend_limit", 402, { status: 429, errorCode: "enforced_spend_limit_reached" }, 0],
  ["overloaded", 529, { status: 529, type: "overloaded_error" }, 0],
  ["server_error", 500, { status: 500, type: "api_error" }, 0],
  ["gateway_html", 502, { status: 502 }, 0],
  ["firewall", 403, { status: 403 }, 0],
  ["timeout_error", 504, { status: 504, type: "timeout_error" }, 2],
] as const)("%s", async (fault, jevStatus, claudeError, billed) => {
  const { simulator, claude, jev } = await start();
  simulator.script(() => ({ fault }));
  expect((await jev()).status).toBe(jevStatus);
  await expect(claude.messages.create(ask())).rejects.toMatchObject(claudeError);
  expect(simulator.bill().calls).toHaveLength(billed);
});

test.each(["garbage", "cut"] as const)("%s is billed, and unreadable", async (fault) => {
  const { simulator, claude, jev } = await start();
  simulator.script(() => ({ fault }));
  await expect(jev()).rejects.toThrow();
  await expect(claude.messages.create(ask())).rejects.toThrow();
  expect(simulator.bill().calls).toHaveLength(2);
});

test("a rate limit can say how long to wait", async () => {
  const { simulator, jev } = await start();
  simulator.script(() => ({ fault: "rate_limited", retryAfterSeconds: 7 }));
  expect((await jev()).headers.get("retry-after")).toBe("7");
});

test("a call that hangs is billed, and ends when the simulator closes", async () => {
  const { simulator, jev } = await start();
  simulator.script(() => ({ fault: "hang" }));
  const ending = jev().catch((error) => error.message);
  await vi.waitFor(() => expect(simulator.bill().calls).toHaveLength(1));
  await simulator.close();
  expect(await ending).toBe("fetch failed");
});

test("a seed repeats its faults", async () => {
  const statusesFor = async (seed: number) => {
    const { jev } = await start({
      faults: { seed, rate: 0.5, kinds: ["overloaded", "no_credit", "expired"] },
    });
    const statuses = [];
    for (let i = 0; i < 20; i++) statuses.push((await jev()).status);
    return statuses;
  };
  const statuses = await statusesFor(1);
  expect(new Set(statuses)).toEqual(new Set([200, 402, 529]));
  expect(await statusesFor(1)).toEqual(statuses);
  expect(await statusesFor(2)).not.toEqual(statuses);
});

test("a mistake in a script fails the call, and then the close", async () => {
  const simulator = await startSimulator();
  simulator.script(() => ({ answers: { intent: "misspelt" } }));
  expect((await jevOf(simulator)()).status).toBe(500);
  await expect(simulator.close()).rejects.toThrow('"misspelt" does not fit the choice "intent"');
});
