import { describe, expect, test } from "vitest";
import { grouped } from "../src/postgres/group-commit.ts";

const patient = { signal: new AbortController().signal, onRetry: () => {} };
const lostConnection = () => Object.assign(new Error("gone"), { code: "CONNECTION_CLOSED" });

describe("the group commit", () => {
  test("writes what piles up during one write in the next, and gives each caller its own result", async () => {
    const groups = [];
    const later = [];
    const double = grouped(async (items) => {
      if (groups.push(items) === 1) later.push(double(3), double(4), double(5));
      return items.map((item) => item * 2);
    }, patient);

    expect(await Promise.all([double(1), double(2)])).toEqual([2, 4]);
    expect(await Promise.all(later)).toEqual([6, 8, 10]);
    expect(groups).toEqual([
      [1, 2],
      [3, 4, 5],
    ]);
  });

  test("fails a bad row alone", async () => {
    const write = grouped(
      async (items) => (items.includes("bad") ? Promise.reject(new Error("bad row")) : items),
      patient,
    );
    const results = await Promise.allSettled(["a", "b", "bad", "c", "d"].map(write));
    expect(results.map(({ value, reason }) => value ?? reason.message)).toEqual([
      "a",
      "b",
      "bad row",
      "c",
      "d",
    ]);
  });

  test("keeps trying while Postgres is away, until the process stops", async () => {
    let outages = 2;
    expect(
      await grouped(
        async (items) => (outages-- > 0 ? Promise.reject(lostConnection()) : items),
        patient,
      )("a"),
    ).toBe("a");

    const stopping = new AbortController();
    const never = grouped(() => Promise.reject(lostConnection()), {
      signal: stopping.signal,
      onRetry: () => stopping.abort(),
    });
    await expect(never("a")).rejects.toMatchObject({ name: "AbortError" });
  });
});
