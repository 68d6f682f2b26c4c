import { alertOf, emit, listDeliveries, takeCase } from "@worthit/cases";
import { expect, test } from "vitest";
import { flowOf, ownEvent, signalEvent } from "../support/flows.ts";
import { messageEvent } from "../support/messages.ts";
import { openReceiver } from "../support/receiver.ts";
import { collect, openSite, until } from "../support/site.ts";

const FIRE = "Iese fum din invertor și miroase a ars!";

test("a danger alert repeats, on the stream and to the URL, until its case is taken or decided", async () => {
  const receiver = await openReceiver();
  const site = await openSite({ config: { alerts: { url: receiver.url } } });
  await Promise.all([site.run(["ingest", "fast"]), site.run([])]);
  await site.push(...["taken", "decided", "left"].map((id) => messageEvent(id, FIRE)));
  await site.rests(3);
  const repeats = async (id) =>
    (await site.alerts()).filter(({ caseId }) => caseId === id).map(({ repeat }) => repeat ?? 0);
  // A jump of the clock would end the claim on a request under way, and it would be sent twice.
  const delivered = (count) =>
    until(async () => expect(await collect(listDeliveries(site.system, ["delivered"]))).toHaveLength(count));

  await delivered(3);
  await site.setClock(Date.now() + 6 * 60_000);
  await delivered(6);
  expect((await site.cli(["take", "taken", "--by", "on call"])).code).toBe(0);
  expect(await takeCase(site.system, "taken", "another")).toMatchObject({ code: "conflict" });
  expect(await takeCase(site.system, "left", " ")).toMatchObject({ code: "invalid" });
  expect(await takeCase(site.system, "none", "another")).toMatchObject({ code: "not_found" });
  await site.decide("decided");
  await site.reaches("decided", "done");

  await site.setClock(Date.now() + 12 * 60_000);
  await delivered(7);
  expect(receiver.requests).toHaveLength(7);
  expect(await Promise.all(["taken", "decided", "left"].map(repeats))).toEqual([
    [0, 1],
    [0, 1],
    [0, 1, 2],
  ]);
  expect(receiver.requests.at(-1)).toMatchObject({
    headers: { "content-type": "text/plain; charset=utf-8", priority: "urgent" },
    body: expect.stringMatching(/^\[simulated\] worthit danger \(repeat 2\): .*\nCase: left\n/),
  });
  expect(receiver.requests.map(({ body }) => body).join()).not.toContain("invertor");
  expect((await site.cli(["inbox"])).stdout.match(/taken by on call/g)).toHaveLength(1);

  await site.decide("left");
  await site.reaches("left", "done");
  expect((await site.outcomes("left")).map(({ data }) => data.seq)).toEqual([1, 2, 3, 4, 5, 6, 7]);
  await site.expectBalanced();
});

test.each([
  ["slack", "text", /@\w|</],
  ["discord", "content", /@\w|<@|<!channel/],
])("as %s JSON, neither an id nor a message mentions anyone", async (format, field, mention) => {
  const receiver = await openReceiver();
  const url = receiver.url.replace("//", "//name:p%40ss@");
  const site = await openSite({ config: { alerts: { url, format } } });
  await site.run(["ingest", "fast"]);
  await site.push(messageEvent("@everyone <!channel> <@1>", FIRE));
  await site.system.db.transaction((tx) => emit(tx, [alertOf("own", "Ask @here <b>")]));
  await until(() => expect(receiver.requests).toHaveLength(2));

  for (const { body, headers } of receiver.requests) {
    expect(JSON.parse(body)[field]).toMatch(/everyone|here/);
    expect(JSON.parse(body)[field]).not.toMatch(mention);
    expect(headers.authorization).toBe(`Basic ${btoa("name:p@ss")}`);
  }
});

test("a new danger alert repeats although its case was taken before it", async () => {
  const flow = flowOf(async (_, { step }) => {
    await step.waitFor("worse");
    await step.alert("alarm", { code: "danger", message: "Smoke." });
    await step.human("help", { title: "Smoke", minutes: 1 });
  });
  const site = await openSite({ config: { flows: [flow] } });
  await site.run(["ingest", "fast"]);
  await site.push(ownEvent("c"));
  await site.reaches("c", "sleeping");
  expect(await takeCase(site.system, "c", "day shift")).toMatchObject({ ok: true });
  await site.push(signalEvent("s", "c", "worse"));
  await site.reaches("c", "waiting");

  await site.skip("6m");
  await until(async () => expect((await site.alerts()).map(({ repeat }) => repeat ?? 0)).toEqual([0, 1]));
  expect(await takeCase(site.system, "c", "night shift")).toMatchObject({ ok: true });
});
