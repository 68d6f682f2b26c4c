import {
  adoptHistory,
  changeTenant,
  erasePersonalData,
  findPersonalData,
  reportOf,
  today,
} from "@worthit/cases";
import { resolveConfig } from "@worthit/sdk/config";
import Big from "big.js";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { placesWith } from "../support/dumps.ts";
import { attached, png } from "../support/files.ts";
import { ask, askEvent, flowOf, ownEvent, signalEvent } from "../support/flows.ts";
import { openSite, sumOf, until } from "../support/site.ts";
import { eventsOf, send } from "../support/tenants.ts";

describe("budgets", () => {
  test("a tenant that runs out is deferred alone, is told at 80% and 100%, and runs again after a raise", async () => {
    const tenants = { default: { budgets: { day: "0.002 USD" } }, rich: { budgets: { month: "1 USD" } } };
    const site = await openSite({
      config: { flows: [ask], tenants },
      script: () => ({ usage: { inputTokens: 10, outputTokens: 190 } }),
    });
    await site.run();
    await site.push(...eventsOf("poor", 40, { maxTokens: 200 }), ...eventsOf("rich", 40, { maxTokens: 200 }));
    const { deferred } = await site.rests(80);

    expect(deferred).toBeGreaterThan(10);
    expect(await site.cases({ scope: ["rich"], state: "done" })).toHaveLength(40);
    const spent = sumOf(await site.ledger({ scope: ["poor"] }));
    expect(Number(spent)).toBeGreaterThan(0.0016);
    expect(Number(spent)).toBeLessThanOrEqual(0.002);
    expect((await site.alerts()).map(({ code, tenant }) => `${code} ${tenant}`).sort()).toEqual([
      "budget_100 poor",
      "budget_80 poor",
    ]);
    expect(await site.json("budgets", "--tenant", "poor")).toMatchObject([
      { tenant: "poor", span: "day", limitUsd: "0.002", spentUsd: spent },
      { tenant: "poor", span: "month", limitUsd: null, spentUsd: spent },
    ]);

    // The night is under the tenant's budget too.
    await site.night();
    expect(Number(sumOf(await site.ledger({ scope: ["poor"] })))).toBeLessThanOrEqual(0.002);

    expect(await site.json("tenant", "set", "poor", "--day", "1 USD")).toMatchObject([
      { day: { limitUsd: "1" } },
    ]);
    await until(async () => expect(await site.cases({ state: "done" })).toHaveLength(80));
    expect(await site.json("tenant", "set", "poor", "--day", "config", "--month", "none")).toMatchObject([
      { day: { limitUsd: "0.002" }, month: { limitUsd: null } },
    ]);
    await site.expectBalanced();
  });

  test("a wrong limit, weight, name or setting is named", async () => {
    const site = await openSite({ config: { tenants: {} } });
    expect(await changeTenant(site.system, "a", { day: { amount: "1", currency: "EUR" } })).toMatchObject({
      message: "day: expected USD or RON, not EUR",
    });
    expect(await site.cli(["tenant", "set", "a", "--day", "5"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("an amount and a currency"),
    });
    expect(
      await send(
        site,
        { id: "x", type: "message", tenant: {} },
        { id: "y", type: "message", tenant: "a\nb" },
      ),
    ).toMatchObject([{ field: "tenant" }, { field: "tenant" }]);
    expect(() => resolveConfig({ tenants: { a: { weight: 0 } } })).toThrow("tenants.a.weight");
    expect(() => resolveConfig({ tenants: { a: { settings: { colour: 1 } } } })).toThrow(
      "tenants.a.settings.colour",
    );
    expect(() => resolveConfig({ tenants: { a: { budgets: { day: "1 EUR" } } } })).toThrow(
      "tenants.a.budgets.day",
    );
  });
});

describe("separation", () => {
  const child = flowOf(({ tenant }, { step }) => step.note("mine", { result: { tenant } }), {
    type: "child",
  });
  const counting = flowOf(
    async ({ tenant, id }, { step, settings }) => {
      const seen = await step.run("look", async ({ records, history }) => ({
        number: await records.next("complaint"),
        first: (await records.claim("invoice 42", id)).value,
        earlier: (await history(5)).cases.map(({ id }) => id),
      }));
      const [{ result }] = await step.each("child", child, [0]);
      await step.note("result", { result: { ...seen, ...settings, tenant, ofChild: result.tenant } });
    },
    { files: true, settings: z.object({ name: z.string(), phone: z.string() }) },
  );
  const config = { flows: [counting, child], settings: { name: "usual", phone: "1" } };
  const tenants = { a: { settings: { name: "A" } } };
  const forCommands = { settings: {}, tenants: {} };

  async function resultOf(site, id, rest) {
    await site.push(ownEvent(id, {}, { subject: "member-17", ...rest }));
    return (await site.reaches(id, "done")).result;
  }

  test("subjects, records, counters, history and settings are a tenant's own, and children inherit it", async () => {
    const site = await openSite({ config: { ...config, tenants }, forCommands });
    await site.run();
    expect(await resultOf(site, "a1", { tenant: "a" })).toEqual({
      number: 1,
      first: "a1",
      earlier: [],
      name: "A",
      phone: "1",
      tenant: "a",
      ofChild: "a",
    });
    expect(await resultOf(site, "b1", { tenant: 7 })).toMatchObject({
      number: 1,
      first: "b1",
      earlier: [],
      name: "usual",
      ofChild: "7",
    });
    expect(await resultOf(site, "a2", { tenant: "a" })).toMatchObject({
      number: 2,
      first: "a1",
      earlier: ["a1"],
    });
    expect(await resultOf(site, "d1", {})).toMatchObject({ number: 1, tenant: "default" });
    expect(await site.outcomes("a1")).toMatchObject([{ tenant: "a", data: { tenant: "a" } }]);
  });

  test("without tenants in the config, the field is not read and nothing shows one", async () => {
    const site = await openSite({ config, forCommands: { settings: {} } });
    await site.run();
    await resultOf(site, "a1", { tenant: "a" });
    expect(await resultOf(site, "b1", { tenant: {} })).toMatchObject({
      number: 2,
      earlier: ["a1"],
      tenant: null,
    });
    for (const shown of [await site.case("a1"), ...(await site.outcomes("a1"))])
      expect(shown).not.toHaveProperty("tenant");
    expect(await site.cli(["cases", "--tenant", "a"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no "tenants"'),
    });
  });

  test("another tenant's id is a rejection, and its signals, cancels and files reach nothing", async () => {
    const waiting = flowOf(async (_, { step }) => step.note("got", { result: await step.waitFor("go") }), {
      files: true,
    });
    const site = await openSite({ config: { flows: [waiting], tenants: {} } });
    await site.run();
    const from = (tenant, event) => ({ ...event, tenant });
    expect(await send(site, from("b", signalEvent("early", "x", "go", "b")))).toMatchObject([
      { status: "accepted" },
    ]);
    const event = ownEvent("x", {}, { files: [attached(png(2, 2))] });
    await send(site, from("a", event));
    const {
      files: [{ id }],
    } = await site.reaches("x", "sleeping");

    const cancel = { id: "c", type: "worthit.cancel", data: { caseId: "x", by: "b" } };
    const byId = ownEvent("y", {}, { files: [{ id }] });
    const receipts = await send(
      site,
      ...[event, signalEvent("late", "x", "go", "b"), cancel, byId].map((one) => from("b", one)),
    );
    expect(receipts.map(({ status, field }) => `${status} ${field}`)).toEqual([
      "rejected id",
      "rejected data.caseId",
      "rejected data.caseId",
      "rejected files[0].id",
    ]);

    const own = await send(
      site,
      ...[event, byId, signalEvent("own", "x", "go", "a")].map((one) => from("a", one)),
    );
    expect(own.map(({ status }) => status)).toEqual(["duplicate", "accepted", "accepted"]);
    expect((await site.reaches("x", "done")).result.value).toBe("a");
    await site.expectBalanced();
  });

  test("an ingest token sends and uploads only for its tenants", async () => {
    const site = await openSite({ config: { ...config, tenants }, forCommands });
    const { url } = await site.run();
    const token = (await site.cli(["tenant", "token", "a"])).stdout.trim();
    async function post(path, body, bearer = token) {
      const headers = { authorization: `Bearer ${bearer}`, "content-type": "text/plain" };
      const response = await fetch(`${url}/v1/${path}`, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      return { status: response.status, ...(await response.json()) };
    }
    const { id } = await post("files", "a's file");
    const { results } = await post("events", [
      ownEvent("1", {}, { files: [{ id }] }),
      ownEvent("2", {}, { tenant: "b" }),
    ]);
    expect(results).toMatchObject([{ status: "accepted" }, { status: "rejected", field: "tenant" }]);
    expect(await site.case("1")).toMatchObject({ tenant: "a" });
    expect(await site.outcomes("2")).toMatchObject([{ type: "event.rejected", tenant: "a" }]);
    expect(await post("files?tenant=b", "x")).toMatchObject({ status: 403 });

    // An upload that names no tenant belongs to the first that uses it.
    const { id: unowned } = await post("files", "anyone's", "ingest-token");
    for (const [tenant, status] of [
      ["b", "accepted"],
      ["c", "rejected"],
    ])
      expect(
        (await post("events", ownEvent(tenant, {}, { tenant, files: [{ id: unowned }] }), "ingest-token"))
          .results,
      ).toMatchObject([{ status }]);

    await site.cli(["tenant", "token", "a", "--revoke"]);
    expect(await post("events", ownEvent("3"))).toMatchObject({ status: 401 });
  });

  test("a subject is erased in one tenant only, and a whole tenant leaves nothing but its bill", async () => {
    const site = await openSite({ config: { ...config, tenants: {} }, forCommands });
    await site.run();
    for (const tenant of ["a", "b", "c"]) {
      await resultOf(site, `${tenant}-secret`, {
        tenant,
        data: `${tenant}-secret`,
        files: [attached(png(2, 2), `${tenant}-secret.png`)],
      });
      await send(site, { id: `${tenant}-secret-bad`, type: "unknown", tenant, subject: "member-17" });
    }
    await send(site, ownEvent("b-secret-2", "b-secret", { tenant: "b" }), {
      ...signalEvent("b-secret-3", "later", "go"),
      tenant: "b",
    });
    await site.rests(8);
    await site.outcomes();

    expect(await site.cli(["erase", "member-17", "--yes"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("a, b, c"),
    });
    await erasePersonalData(site.system, await findPersonalData(site.system, "member-17", "a"));
    const { stdout } = await site.cli(["tenant", "erase", "b", "--yes", "--export"]);
    expect(JSON.parse(stdout)).toMatchObject({
      tenant: "b",
      cases: { length: 4 },
      rejectedEvents: { length: 1 },
      signals: { length: 1 },
    });
    expect(stdout).not.toMatch(/[ac]-secret/);

    expect(await placesWith(site, /[ab]-secret/)).toEqual([]);
    expect(await resultOf(site, "c2", { tenant: "c" })).toMatchObject({ number: 2, earlier: ["c-secret"] });
    expect(await site.outcomes("c-secret")).toHaveLength(1);
    const again = ["b", "c"].map((tenant) => ownEvent("b-secret", {}, { tenant }));
    expect(await send(site, ...again)).toMatchObject([{ status: "duplicate" }, { status: "rejected" }]);
    await site.expectBalanced();
  });

  test("the history from before tenants can be given to one", async () => {
    const site = await openSite({ config: { ...config, tenants }, forCommands });
    const before = await site.run(undefined, { changes: { tenants: undefined } });
    await resultOf(site, "old");
    expect(await adoptHistory(site.system, "a")).toMatchObject({ code: "conflict" });
    await before.stop();

    expect(await site.json("tenant", "adopt", "a")).toEqual([{ tenant: "a", cases: 2 }]);
    await site.run();
    expect(await resultOf(site, "new", { tenant: "a" })).toMatchObject({
      number: 2,
      first: "old",
      earlier: ["old"],
    });
    expect(await resultOf(site, "other")).toMatchObject({ number: 1, earlier: [] });
  });
});

test("the bill's rows add up to the ledger to the last digit, by any field, for any days, in JSON and CSV", async () => {
  const site = await openSite({
    config: { flows: [ask], tenants: {}, operatorPerHour: 47, usdRate: "4.6173" },
  });
  await site.run();
  const names = ["a", "=cmd|' /C calc'!A0", "org/7"];
  for (const [index, time] of [
    "2027-01-31T21:00:00Z",
    "2027-01-31T22:30:00Z",
    "2027-02-20T10:00:00Z",
  ].entries()) {
    await site.setClock(time);
    await site.push(
      ...names.flatMap((tenant, nth) =>
        ["answer", "agent"].map((model) =>
          askEvent(`${index}-${nth}-${model}`, { model, minutes: 7 + nth }, { tenant }),
        ),
      ),
    );
    await site.rests(6 * (index + 1));
  }

  const rows = await site.json("ledger", "--month", "2027-02");
  const [report] = await site.json("report", "--month", "2027-02");
  const csv = parse((await site.cli(["report", "--from", "2027-02-01", "--csv"])).stdout, {
    bom: true,
    columns: true,
  });
  expect(report).toMatchObject({ from: "2027-02-01", to: "2027-02-28", cases: 12, costUsd: sumOf(rows) });
  for (const lines of [report.lines, report.tenants, report.flows, csv]) {
    for (const field of ["costUsd", "cost", "value", "savedMinutes"])
      expect(sumOf(lines, field)).toBe(sumOf(rows, field));
    expect(sumOf(lines, "net")).toBe(new Big(sumOf(rows, "value")).minus(sumOf(rows, "cost")).toFixed());
    expect(sumOf(lines, "cases")).toBe("12");
  }
  expect(sumOf(report.models)).toBe(sumOf(rows));
  expect(csv.map(({ tenant }) => tenant)).toContain(`'${names[1]}`);

  const own = await reportOf(site.system, { to: await today(site.system) }, ["org/7"]);
  expect(own).toMatchObject({
    from: "2027-01-31",
    cases: 6,
    costUsd: sumOf(await site.ledger({ scope: ["org/7"] })),
  });
  expect(await site.json("cases", "--tenant", "a", "--to", "2027-01-31")).toHaveLength(2);
  expect(await site.cli(["report", "--month", "2027-02", "--from", "2027-01-01"])).toMatchObject({ code: 2 });
});
