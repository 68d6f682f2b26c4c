import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { byTurn, grant, whoseTurn } from "../src/grant.ts";
import { holdChangeOf } from "../src/holds.ts";

const windowOf = (limit, spent = 0n, held = 0n, batchHeld = 0n) => ({ limit, spent, held, batchHeld });
const bid = (caseRowId, amount, rest = {}) => ({
  caseRowId,
  amount,
  urgency: 0,
  batch: false,
  windows: ["w"],
  ...rest,
});
const kinds = (bids, window, line) =>
  grant(bids, new Map([["w", window]]), new Map(line ? [["w", line]] : [])).map(({ kind }) => kind);

describe("a grant", () => {
  test("goes as far as the money does, up to the very limit", () => {
    expect(kinds([bid(1, 6n), bid(2, 4n), bid(3, 1n)], windowOf(10n))).toEqual([
      "granted",
      "granted",
      "wait",
    ]);
  });

  test("waits for live holds, but not for what is spent or in a batch", () => {
    expect(kinds([bid(1, 5n)], windowOf(10n, 0n, 6n))).toEqual(["wait"]);
    expect(kinds([bid(1, 5n)], windowOf(10n, 6n))).toEqual(["exhausted"]);
    expect(kinds([bid(1, 5n)], windowOf(10n, 0n, 0n, 6n))).toEqual(["exhausted"]);
  });

  test("lets nobody overtake, unless more urgent or those ahead can never fit", () => {
    const line = (amount) => ({ places: [bid(1, amount)], longer: false });
    expect(kinds([bid(2, 1n)], windowOf(10n, 0n, 6n), line(5n))).toEqual(["wait"]);
    expect(kinds([bid(2, 1n, { urgency: 3 })], windowOf(10n, 0n, 6n), line(5n))).toEqual(["granted"]);
    expect(kinds([bid(2, 1n)], windowOf(10n, 0n, 6n), line(11n))).toEqual(["granted"]);
    expect(kinds([bid(2, 1n)], windowOf(100n), { ...line(1n), longer: true })).toEqual(["wait"]);
  });

  const amounts = fc.bigInt(1n, 40n);
  const windows = fc.record({
    limit: fc.option(fc.bigInt(0n, 200n)),
    spent: fc.bigInt(0n, 80n),
    held: fc.bigInt(0n, 80n),
    batchHeld: fc.bigInt(0n, 40n),
  });
  const bids = fc
    .array(
      fc.record({
        amount: amounts,
        urgency: fc.nat(4),
        batch: fc.boolean(),
        windows: fc.subarray(["a", "b"], { minLength: 1 }),
      }),
    )
    .map((all) => all.map((one, caseRowId) => ({ ...one, caseRowId })).sort(byTurn));
  const total = ({ spent, held, batchHeld }) => spent + held + batchHeld;

  test("never passes a limit, and holds in all of a bid's windows or in none", () => {
    const safe = fc.property(windows, windows, bids, (a, b, all) => {
      const after = new Map(Object.entries({ a: { ...a }, b: { ...b } }));
      const verdicts = grant(all, after, new Map());
      for (const [key, before] of Object.entries({ a, b })) {
        const granted = all.filter((one, at) => verdicts[at].kind === "granted" && one.windows.includes(key));
        expect(total(after.get(key)) - total(before)).toBe(
          granted.reduce((sum, one) => sum + one.amount, 0n),
        );
        if (granted.length > 0 && before.limit !== null)
          expect(total(after.get(key))).toBeLessThanOrEqual(before.limit);
      }
    });
    fc.assert(safe, { seed: 3, numRuns: 500 });
  });

  test("is decided for exactly those whom the line calls", () => {
    const agree = fc.property(windows, bids, (window, all) => {
      const places = all.map((one) => ({ ...one, batch: false, windows: ["w"] }));
      const called = whoseTurn(window, { places, longer: false });
      const verdicts = kinds(places, { ...window }, { places, longer: false });
      expect(places.filter((_, at) => verdicts[at] !== "wait")).toEqual(called);
    });
    fc.assert(agree, { seed: 4, numRuns: 500 });
  });
});

test("whatever bills come for a hold, it is freed once and ends at the first certain cost", () => {
  const bill = fc.oneof(
    fc.constant({ kind: "none" }),
    fc.constant({ kind: "unknown" }),
    fc.bigInt(0n, 200n).map((cost) => ({ kind: "exact", cost })),
  );
  const settles = fc.property(fc.array(bill, { minLength: 1 }), (bills) => {
    const hold = { state: "open", amountUsd: "0.0000000001" };
    const sums = { spent: 0n, freed: 0n };
    for (const one of bills) {
      const { state = hold.state, spent = 0n, freed = 0n } = holdChangeOf(hold, one) ?? {};
      hold.state = state;
      sums.spent += spent;
      sums.freed += freed;
    }
    const certain = bills.find(({ kind }) => kind !== "unknown");
    expect(sums).toEqual({ freed: 100n, spent: certain ? (certain.cost ?? 0n) : 100n });
  });
  fc.assert(settles, { seed: 5 });
});
