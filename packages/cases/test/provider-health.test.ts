import { describe, expect, test } from "vitest";
import { afterReport, available } from "../src/spending/provider-health.ts";

const now = new Date(0);

function after(kinds, start = available("claude")) {
  let row = start;
  let alerts = 0;
  for (const kind of kinds) {
    const next = afterReport(row, { provider: "claude", holdId: "call", kind }, now);
    row = next.row;
    alerts += Number(next.alert);
  }
  return { closedFor: row.closedFor, alerts, pauseMs: row.retryAt?.getTime() };
}

const closed = (closedFor, rest) => ({ ...available("claude"), closedFor, retryAt: now, ...rest });

describe("a provider", () => {
  test.each([
    [["no_credit", "no_credit"], "no_credit", 1],
    [["bad_key"], "bad_key", 1],
    [["rate_limited"], "rate_limited", 0],
    [["rate_limited", "no_credit"], "no_credit", 1],
    [["unknown", "unknown"], null, 0],
    [["unknown", "unknown", "unknown"], "failing", 1],
    [["unknown", "unknown", "answered", "unknown"], null, 0],
    [Array(9).fill("failed"), null, 0],
    [Array(10).fill("failed"), "failing", 1],
  ])("after %j is closed for %s, with %i alerts", (kinds, closedFor, alerts) => {
    expect(after(kinds)).toMatchObject({ closedFor, alerts });
  });

  test("is reopened by its probe alone, and a failed probe doubles the pause", () => {
    expect(after(["answered"], closed("no_credit")).closedFor).toBe("no_credit");
    expect(after(["answered"], closed("no_credit", { probeHoldId: "call" })).closedFor).toBeNull();
    expect(after(["no_credit"], closed("no_credit", { probeHoldId: "call" }))).toEqual({
      closedFor: "no_credit",
      alerts: 0,
      pauseMs: 10_000,
    });
  });

  test("raises an alert for a rate limit that does not pass", () => {
    expect(
      after(["rate_limited"], closed("rate_limited", { probeHoldId: "call", failedProbes: 4 })).alerts,
    ).toBe(1);
  });
});
