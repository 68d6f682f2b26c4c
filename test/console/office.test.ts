import { migrate, reportOf } from "@worthit/cases";
import postgres from "postgres";
import { expect, inject, test } from "vitest";
import { ask, askEvent, flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { until } from "../support/site.ts";
import { openConsole } from "./support.ts";

const asking = flowOf(async ({ data }, { step }) => {
  await step.note("note", { urgency: data.urgency ?? 0 });
  await step.human("ask", { title: data.title ?? "A question", minutes: 1 });
});

async function databaseWith(locale) {
  const name = `l${Math.random().toString(36).slice(2)}`;
  const admin = postgres(inject("databaseUrl"), { max: 1 });
  await admin.unsafe(`create database ${name} template template0 ${locale}`);
  await admin.end();
  const url = new URL(`/${name}`, inject("databaseUrl")).href;
  await migrate(url);
  return url;
}

test.each([
  ["C", "locale 'C'"],
  ["Turkish, where I is no capital i", "locale_provider icu icu_locale 'tr-TR' locale 'C.UTF-8'"],
])("search ignores case, diacritics, order and keys, where the locale is %s", async (_, locale) => {
  const site = await openConsole({ config: { flows: [asking] }, databaseUrl: await databaseWith(locale) });
  const [viewer] = await Promise.all([site.as("viewer"), site.run(["ingest", "fast"])]);
  await site.push(
    ownEvent("comma", { text: "Indexul e GREȘIT în Țară" }),
    ownEvent("cedilla", { text: "indexul greşit".normalize("NFD"), title: "Reclamație nouă" }),
    ownEvent(
      "other",
      { text: 'He said "a.b": (50%) \\ \0', nested: { indexul: 7 }, urgency: 3 },
      { tag: "march" },
    ),
  );
  await site.rests(3);
  const found = async (query) => {
    const search = new URLSearchParams(query);
    const [inbox, cases] = await Promise.all([viewer(`inbox?${search}`), viewer(`cases?${search}`)]);
    const ids = inbox.body.items.map(({ id }) => id).sort();
    expect(cases.body.cases.map(({ id }) => id).sort()).toEqual(ids);
    expect(inbox.body.total).toBe(ids.length);
    return ids;
  };
  for (const text of ["gresit indexul", "INDEXUL", "Greșit"])
    expect(await found({ text })).toEqual(["cedilla", "comma"]);
  expect(await found({ text: "tara" })).toEqual(["comma"]);
  expect(await found({ text: "NOUA reclamatie" })).toEqual(["cedilla"]);
  for (const text of ['"a.b":', "(50%)", "\\"]) expect(await found({ text }), text).toEqual(["other"]);
  for (const text of ["text", "nested", "title", "a.c", "gresit absent", "[a-"])
    expect(await found({ text }), text).toEqual([]);
  for (const query of [{ urgency: "2.5" }, { tag: "march" }]) expect(await found(query)).toEqual(["other"]);
  for (const query of [{ fault: "true" }, { to: "2020-01-01" }]) expect(await found(query)).toEqual([]);
});

test("a month's overview equals its report, beside the month before, and follows what changes in a past day", async () => {
  const site = await openConsole({ script: routeTo("template") });
  const [admin] = await Promise.all([site.as("admin"), site.run(["ingest", "fast"])]);
  for (const [nth, time] of [
    "2027-01-31T21:00:00Z",
    "2027-01-31T22:30:00Z",
    "2027-02-10T10:00:00Z",
  ].entries()) {
    await site.setClock(time);
    await site.push(messageEvent(`m-${nth}`, undefined, { subject: `member-${nth}` }));
    await site.reaches(`m-${nth}`, "done");
  }
  await site.setClock("2027-02-20T10:00:00Z");
  async function overview() {
    const { report, previous } = (await admin("overview?month=2027-02")).body;
    expect(await reportOf(site.system, { from: "2027-02-01", to: "2027-02-28" })).toMatchObject(report);
    expect(await reportOf(site.system, { from: "2027-01-01", to: "2027-01-31" })).toMatchObject(previous);
    return [report.cases, report.savedMinutes, previous.cases, previous.held.givenBack];
  }
  expect(await overview()).toEqual([2, 12, 1, 0]);
  await admin("cases/wrong", { id: "m-0" });
  expect(await overview()).toEqual([2, 6, 1, 1]);
  expect((await admin("overview?from=2027-02-10&to=2027-02-12")).body.previous).toMatchObject({
    from: "2027-02-07",
    to: "2027-02-09",
  });
  expect((await admin("ledger.csv?language=ro")).body).toMatch(/^id;at;.*;0,0000\d+;/s);
});

test("a follow-up goes out once, and a note reaches nobody and is erased with its subject", async () => {
  const site = await openConsole({ script: routeTo("template") });
  const [approver] = await Promise.all([site.as("approver"), site.run(["ingest", "fast"])]);
  await site.push(messageEvent("m-1", undefined, { subject: "member" }));
  await site.reaches("m-1", "done");
  await approver("cases/comment", { id: "m-1", text: "Sunați-l mâine." });
  const twice = await Promise.all(
    [1, 2].map(() => approver("cases/follow-up", { id: "m-1", text: "Am greșit." })),
  );
  expect(twice.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect((await site.outcomes("m-1")).map(({ data }) => data)).toMatchObject([
    { seq: 1, final: true },
    { seq: 2, text: "Am greșit.", automatic: false, followUp: true, by: "approver" },
  ]);
  await site.expectBalanced();
  expect((await site.json("whatif"))[0].changed).toEqual([]);
  expect((await site.cli(["export", "member"])).stdout).toContain("Sunați-l mâine.");
  await site.cli(["erase", "member", "--yes"]);
  expect(await site.sql`select from worthit.comments`).toHaveLength(0);
});

test("shows a deferring budget, a paused queue and what the night gave up, and takes back what a raise has left", async () => {
  const site = await openConsole({ config: { flows: [ask], budgets: { expensive: { day: "0.001 USD" } } } });
  const [admin] = await Promise.all([site.as("admin"), site.run()]);
  const overview = async () => (await admin("overview")).body;
  const expensive = async () =>
    (await overview()).budgets.find(({ budget, span }) => budget === "expensive" && span === "day");
  await site.push(askEvent("dear", { maxTokens: 20_000 }), askEvent("idle", { minutes: 0.000001 }));
  await site.rests(2);
  expect(await expensive()).toMatchObject({ spentUsd: "0", deferring: true });

  const { queue, id } = (await admin("case?id=dear")).body.job;
  const board = (path) => site.request(path, { headers: { authorization: admin.authorization } });
  const { job } = await until(async () => (await board(`/queues/api/queues/${queue}/${id}`)).json());
  expect((await board(job.externalUrl.href)).headers.get("location")).toBe("/case?id=dear");

  site.simulator.script(() => ({ usage: { inputTokens: 0, outputTokens: 10_000 } }));
  await admin("budgets/raise", { budget: "expensive", usd: "2" });
  await site.reaches("dear", "done");
  expect((await admin("budgets/take-back", { budget: "expensive" })).status).toBe(200);
  const { limitUsd, spentUsd, deferring } = await expensive();
  expect([limitUsd, deferring]).toEqual([spentUsd, false]);
  expect((await admin("budgets/take-back", { budget: "expensive" })).status).toBe(409);

  await site.night();
  await site.system.queues.fast.pause();
  expect(await overview()).toMatchObject({
    pausedQueues: ["fast"],
    night: { last: { givenUp: { not_worth_it: 1 } } },
  });
  await site.expectBalanced();
});

test("says what pausing a provider would do, with the other as it is", async () => {
  const site = await openConsole({ script: routeTo("template") });
  const [admin] = await Promise.all([site.as("admin"), site.run(["ingest", "fast", "expensive"])]);
  const ifPaused = async () =>
    Object.fromEntries((await admin("overview")).body.providers.map((one) => [one.name, one.ifPaused]));
  expect(await ifPaused()).toEqual({ jev: ["stand_in_triages"], claude: ["steps_wait"] });
  await admin("providers/pause", { provider: "jev", paused: true });
  expect((await ifPaused()).claude).toEqual(["nothing_triages", "steps_wait"]);
  await site.push(messageEvent("m-1"));
  await site.rests(1);
  expect((await site.case("m-1")).steps.find(({ kind }) => kind === "triage").result).toMatchObject({
    ok: true,
    calibrated: false,
  });
});
