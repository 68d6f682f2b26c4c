import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  beginNight,
  erasedIdOf,
  erasePersonalData,
  findPersonalData,
  openCalibrationCase,
  openIntake,
  sweepPersonalData,
} from "@worthit/cases";
import { defineFlow, z } from "@worthit/sdk";
import { labelCase, whatIf } from "@worthit/tuning";
import { repeatAlarms } from "@worthit/worker";
import { expect, test } from "vitest";
import { settings, ubl } from "../../packages/energy/test/invoice/support.ts";
import { openConsole } from "../console/support.ts";
import { bookingEvent, storedBookings } from "../support/bookings.ts";
import { placesWith } from "../support/dumps.ts";
import { latch } from "../support/flows.ts";
import { BILL_QUESTION, messageEvent, routeTo } from "../support/messages.ts";
import { faultsBy } from "../support/schemas.ts";
import { openSite, until } from "../support/site.ts";

const SUBJECT = "zqx-member";
const MARKER = /zqx/;
const DAY_MS = 86_400_000;

/** Puts its text in every place that a flow can reach. */
const talk = (pause = async () => {}) =>
  defineFlow({
    type: "talk",
    queue: "expensive",
    data: z.object({ text: z.string(), end: z.string().optional() }),
    async run({ data: { text, end } }, { step }) {
      await step.run("remember", async ({ records }) => {
        if (end === "pause") await pause();
        await records.put(`put/${text}`, text);
        await records.claim(`claim/${text}`, text);
      });
      if (end === "danger") await step.alert("alarm", { code: "danger", message: text });
      if (end === "fault") await step.note("remember", { why: text });
      const answer = await step.claude("answer", { model: "answer", prompt: text, worth: { minutes: 6 } });
      if (end === "person") await step.human("ask", { title: text, draft: text, minutes: 1 });
      await step.reply("reply", { text: `${text}: ${answer.text}` });
    },
  });

const talkEvent = (id, end, rest = {}) => ({
  id,
  type: "talk",
  subject: SUBJECT,
  data: { text: `zqx ${id}`, end },
  ...rest,
});

const erase = async ({ system }, subject = SUBJECT) =>
  erasePersonalData(system, await findPersonalData(system, subject));
const skipDays = (site, days) => site.setClock(Date.now() + days * DAY_MS);

test("erase gives a copy, leaves nothing in Postgres or Redis, and a resend or a flush brings nothing back", async () => {
  const site = await openConsole({
    config: { flows: ["message", "booking", talk()] },
    script: (call) => (call.provider === "jev" ? routeTo("template")(call) : undefined),
  });
  const admin = await site.as("admin");
  const roles = await site.run(undefined, { changes: { mode: { talk: "shadow" } } });
  const own = { subject: SUBJECT };
  const events = [
    messageEvent("zqx-1", `${BILL_QUESTION} zqx`, own),
    bookingEvent("zqx-2", {}, own),
    talkEvent("held"),
    talkEvent("decided", "person"),
    talkEvent(`${SUBJECT}/3`, "fault"),
    talkEvent("night", undefined, { defer: true }),
  ];
  await site.push(...events, messageEvent("other"));
  await site.rests(7);
  await site.decide("decided", { text: "zqx" });
  expect((await admin("inbox/retry", { id: `${SUBJECT}/3` })).status).toBe(200);
  const gates = site.system.config.flows.get("message").gates;
  await labelCase(site.system, "zqx-1", {
    by: "a",
    answers: Object.fromEntries(gates.map(({ name }) => [name, true])),
  });
  await site.rests(7);

  const broken = [
    { id: "zqx-4", type: "zqx", ...own },
    { ...messageEvent("other", "zqx"), ...own },
    `{"id":"zqx-5","subject":"${SUBJECT}","data":{"text":"zqx`,
    { id: "zqx-1", type: "message", data: { text: "zqx" } },
  ];
  await site.push(...broken, '{"subject":"somebody-else"');
  await until(async () => expect(await site.sql`select from worthit.rejections`).toHaveLength(5));
  await site.outcomes();
  await roles.stop();
  const unread = [messageEvent("zqx-6", "zqx unread", own), `zqx from ${SUBJECT}`];
  await site.push(...unread);
  const places = await placesWith(site, MARKER);
  expect(places).toEqual(
    ":events :outcomes actions cases deferrals outcomes records rejections steps subjects".split(" "),
  );
  const [other, spent] = [await site.case("other"), (await site.ledger()).map(({ costUsd }) => costUsd)];

  const unasked = await site.cli(["erase", SUBJECT]);
  expect(unasked).toMatchObject({ code: 2, stderr: expect.stringMatching(/6 cases.*4 rejected.*--yes/s) });
  const earlier = join(site.folder, "earlier.json");
  await writeFile(earlier, "{}");
  const overwriting = await site.cli(["erase", SUBJECT, "--yes", "--export", earlier]);
  expect(overwriting).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing was erased") });
  const exported = JSON.parse((await site.cli(["export", SUBJECT])).stdout);
  expect(await placesWith(site, MARKER)).toEqual(places);

  const [tally] = await site.json("erase", SUBJECT, "--yes", "--export", "copy.json");
  expect(tally).toMatchObject({ cases: 6, openCases: 3, rejectedEvents: 4 });
  const copy = JSON.parse(await readFile(join(site.folder, "copy.json"), "utf8"));
  expect((await stat(join(site.folder, "copy.json"))).mode & 0o777).toBe(0o600);
  expect(copy.cases).toMatchObject(events.map(({ id, data }) => JSON.parse(JSON.stringify({ id, data }))));
  expect(copy.cases[0]).toMatchObject({
    label: { [gates[0].name]: true },
    outcomes: [{ type: "case.replied" }],
  });
  expect(exported).toEqual({ ...copy, exportedAt: expect.any(String) });
  expect(copy.rejectedEvents).toHaveLength(4);
  expect(JSON.stringify(copy.streamEvents)).toContain("zqx unread");
  expect(JSON.stringify(copy)).not.toContain("member-other");

  expect(await placesWith(site, MARKER)).toEqual([]);
  expect(await site.sql`select from worthit.labels`).toHaveLength(0);
  expect(await site.case("other")).toEqual(other);
  expect((await site.ledger()).map(({ costUsd }) => costUsd)).toEqual(spent);
  const notices = (await site.outcomes()).filter(({ data }) => data.erased);
  expect(notices.map(({ data }) => data.caseId)).toEqual(["held", erasedIdOf(`${SUBJECT}/3`), "night"]);
  expect(notices.flatMap(faultsBy("outcome.json"))).toEqual([]);
  expect(await site.system.queues.nightly.getDelayedCount()).toBe(0);

  const id = erasedIdOf("zqx-1");
  expect((await site.cli(["case", id])).stdout).toContain("Only its rows in the ledger are left");
  for (const path of [`case?id=${id}`, "cases", "inbox", "overview"])
    expect((await admin(path)).status, path).toBe(200);
  const replayed = await whatIf(site.system, { config: site.system.config, keys: [] });
  expect(replayed.notReplayed.reasons).toEqual({ "it has been erased": 6 });

  const { redis, config } = site.system;
  await redis.del(await redis.keys(`${config.redisPrefix}:*`));
  await site.run();
  await site.push(...events, ...broken, ...unread);
  await site.push(messageEvent("fresh", BILL_QUESTION, { subject: "member-2" }));
  await site.reaches("fresh", "done");
  await until(async () => expect(await redis.xlen(site.system.keys.events)).toBe(0));
  expect(await site.outcomes("other")).toHaveLength(1);
  expect(await placesWith(site, MARKER)).toEqual([]);
  expect(await site.sql`select from worthit.rejections`).toHaveLength(1);

  const intake = openIntake(site.system);
  expect(await intake({ event: events[0] })).toEqual({ id: "zqx-1", status: "duplicate" });
  expect(await intake({ event: messageEvent("new", BILL_QUESTION, own) })).toMatchObject({
    status: "accepted",
  });
  expect(await site.reaches("new", "done")).toMatchObject({ route: "template" });
  await site.expectBalanced();
});

test("a call, a batch and a step that are under way are billed, and leave nothing", async () => {
  const [late, reached] = [latch(), new Set()];
  const wait = (what) => reached.add(what) && late.opened;
  const site = await openSite({
    config: { flows: [talk(() => wait("step"))] },
    async script({ kind }) {
      if (kind !== "call" && kind !== "batch_item") return undefined;
      await wait(kind);
      return { text: "zqx late" };
    },
  });
  const roles = await site.run();
  await site.push(
    talkEvent("call", "danger"),
    talkEvent("step", "pause"),
    talkEvent("batch", undefined, { defer: true }),
  );
  await site.reaches("batch", "deferred");
  await beginNight(site.system);
  await until(() => expect(reached).toEqual(new Set(["step", "call", "batch_item"])));
  await site.system.db.transaction((tx) => repeatAlarms(tx, 0));
  expect(await placesWith(site, MARKER)).toContain("alarms");

  await erase(site);
  late.open();
  await site.expectBalanced();
  await roles.stop();
  expect(await site.ledger()).toMatchObject([{ kind: "call" }, { kind: "call" }]);
  expect(await placesWith(site, MARKER)).toEqual([]);
  expect(await site.sql`select from worthit.steps`).toHaveLength(0);
  expect(await site.outcomes("call")).toMatchObject([
    { type: "alert.raised", data: { seq: 2, code: "danger_erased" } },
    { type: "case.closed", data: { seq: 3, final: true, erased: true } },
  ]);

  await skipDays(site, 7.1);
  await sweepPersonalData(site.system);
  expect(await site.outcomes()).toEqual([]);
  expect(
    await site.sql`select from worthit.outcomes union all select from worthit.expiring_outcomes`,
  ).toHaveLength(0);
  await site.expectBalanced();
});

test("an erasure that stopped halfway is finished by another, and the sweep takes an outcome published late", async () => {
  const site = await openSite({ config: { flows: [talk()] } });
  const roles = await site.run();
  await site.push(talkEvent("one"));
  await site.reaches("one", "done");
  const [outcome] = await site.outcomes();
  await roles.stop();
  const intake = openIntake(site.system);
  await Promise.all(Array.from({ length: 250 }, (_, nth) => intake({ event: talkEvent(`many-${nth}`) })));

  const { db, redis, keys } = site.system;
  let writes = 0;
  const transaction = (work) => (++writes > 2 ? Promise.reject(new Error("cut")) : db.transaction(work));
  await expect(erase({ system: { ...site.system, db: { ...db, transaction } } })).rejects.toThrow("cut");
  expect(await site.cases({ subject: SUBJECT, state: "active" })).toHaveLength(51);
  await erase(site);
  expect(await placesWith(site, MARKER)).toEqual([]);

  await redis.xadd(keys.outcomes, "*", "event", JSON.stringify(outcome));
  await skipDays(site, 0.001);
  await sweepPersonalData(site.system);
  expect(await placesWith(site, MARKER)).toEqual([]);
  expect(await site.outcomes()).toHaveLength(250);
  await site.expectBalanced();
});

test("retention erases only what closed long ago, and keeps counters, the invoice register and calibration", async () => {
  const site = await openSite({
    config: { flows: ["message", "invoice", "booking", talk()], settings, retention: "10d" },
    script: (call) =>
      JSON.stringify(call.body).includes("from_statement") ? routeTo("template")(call) : undefined,
  });
  const invoice = (id) => ({ id, type: "invoice", subject: "supplier", data: { xml: ubl({}) } });
  const roles = await site.run();
  await site.push(
    messageEvent("zqx-1", `${BILL_QUESTION} zqx`),
    bookingEvent("zqx-2"),
    "zqx",
    invoice("paid"),
    { id: "open", type: "talk", subject: "patient", data: { text: "waits", end: "person" } },
  );
  await site.rests(4);
  await site.decide("paid");
  await site.reaches("paid", "done");
  await site.outcomes();
  await until(async () => expect(await site.system.redis.xlen(site.system.keys.events)).toBe(0));
  await roles.stop();
  const calibration = await site.system.db.transaction((tx) => openCalibrationCase(tx, "test"));
  await site.outcomes();

  await skipDays(site, 9);
  await sweepPersonalData(site.system);
  expect((await site.cases()).filter(({ erasedAt }) => erasedAt)).toEqual([]);

  await skipDays(site, 11);
  await site.run();
  await until(async () => expect(await placesWith(site, MARKER)).toEqual([]));
  expect(await site.sql`select id from worthit.cases where erased_at is null and state = 'done'`).toEqual([
    { id: calibration.id },
  ]);
  expect(await site.case("open")).toMatchObject({ state: "waiting", data: { text: "waits" } });
  expect(await site.sql`select from worthit.records where flow = 'message'`).toHaveLength(0);

  await site.push(invoice("again"), bookingEvent("second"));
  expect((await site.reaches("again", "waiting")).findings).toMatchObject([{ code: "duplicate" }]);
  await site.reaches("second", "done");
  expect(await storedBookings(site)).toMatchObject([{ booking_id: 2 }]);

  await erase(site, "supplier");
  expect(await site.sql`select from worthit.records where flow = 'invoice'`).toHaveLength(0);
  await site.expectBalanced();
});
