import { describe, expect, test } from "vitest";
import { ask, askEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openSite, until } from "../support/site.ts";

const nested = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);

function post(url, body, token = "ingest-token") {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return fetch(`${url}/v1/events`, {
    method: "POST",
    headers,
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
}

describe("the intake", () => {
  test("rejects bad input with the field and the reason, keeps it, and goes on", async () => {
    const site = await openSite({ script: routeTo("template") });
    await site.run();
    const statement = { month: "2026-09", amountDue: "a lot" };
    const bad = [
      ['{"id": "broken"', null, /not valid JSON/],
      [Buffer.from([0x7b, 0xff, 0x7d]), null, /not UTF-8/],
      ["[]", null, /JSON object/],
      [{ type: "message", data: {} }, "id", /is missing/],
      [messageEvent("x".repeat(201), "a", { subject: null }), "id", /longer than 200/],
      ['{"id": 9007199254740993, "type": "message", "data": {"text": "a"}}', "id", /send it as text/],
      [{ id: "typo", type: "mesage", data: {} }, "type", /no flow handles "mesage".*message/],
      [
        { id: "field", type: "message", data: { text: "a", member: { statement } } },
        "data.member.statement.amountDue",
        /./,
      ],
      [messageEvent("large", "a".repeat(4 * 1024 * 1024)), null, /4 MiB/],
      [{ ...messageEvent("deep"), extra: nested(64) }, "extra", /64 levels/],
    ];
    await site.push(...bad.map(([event]) => event), { ...messageEvent("deep-enough"), extra: nested(63) });
    await site.system.redis.xadd(site.system.keys.events, "*", "json", "{}");
    await site.push(messageEvent("typo"));

    expect(await site.rests(2)).toEqual({ done: 2 });
    const announced = (await site.outcomes())
      .filter(({ type }) => type === "event.rejected")
      .map(({ data }) => data);
    expect(announced).toMatchObject([
      ...bad.map(([, field, reason]) => ({ field, reason: expect.stringMatching(reason) })),
      { reason: expect.stringContaining('no field named "event"') },
    ]);
    const kept = await site.json("rejected");
    expect(kept[0].body).toBe('{"id": "broken"');
    expect(JSON.parse(kept[8].body)).toEqual(bad[8][0]);
    await until(async () => expect(await site.system.redis.xlen(site.system.keys.events)).toBe(0));
  });

  // A removed job no longer stops its duplicate, as reported in https://github.com/taskforcesh/bullmq/issues/1318
  test("takes a resent event as a no-op, and its id with other content as a rejection", async () => {
    const site = await openSite({ script: routeTo("template") });
    const { url } = await site.run();
    const event = messageEvent("m-1");
    await site.push(event, event);
    await site.reaches("m-1", "done");
    await site.system.queues.fast.clean(0, 0, "completed");

    const { text, member } = event.data;
    const respelt = {
      ...event,
      source: "platform",
      data: { member: { ...member, nickname: null }, unknown: 1, text },
    };
    const response = await post(url, [respelt, messageEvent("m-1", "Altceva"), messageEvent("m-2")]);
    expect(response.status).toBe(202);
    expect((await response.json()).results).toMatchObject([
      { id: "m-1", status: "duplicate" },
      { id: "m-1", status: "rejected", field: "id" },
      { id: "m-2", status: "accepted" },
    ]);
    await site.rests(2);
    expect(site.calls("jev")).toHaveLength(2);
  });

  // Some ids cannot name a job, as reported in https://github.com/taskforcesh/bullmq/issues/4052
  test("keeps any ids apart, whatever a queue would make of them", async () => {
    const site = await openSite({ config: { flows: [ask] } });
    await site.run();
    const ids = [
      "123",
      "order:7",
      "a:b:c",
      "a\u0000",
      "a\\u0000",
      "a\ufffd",
      "a\ud800",
      '"; drop table x; --',
      "😀".repeat(200),
    ];
    await site.push(...ids.map((id) => askEvent(id)), askEvent(123), askEvent(124));

    expect(await site.rests(ids.length + 1)).toEqual({ done: ids.length + 1 });
    expect((await site.cases()).map(({ id }) => id)).toEqual([...ids, "124"]);
  });

  test("over HTTP needs its token, and keeps a body that is not JSON", async () => {
    const site = await openSite();
    const { url } = await site.run(["ingest"]);
    expect((await post(url, messageEvent("m-1"), "wrong")).status).toBe(401);
    expect((await post(url, "{oops")).status).toBe(400);
    expect(await site.sql`select body from worthit.rejections`).toEqual([{ body: "{oops" }]);
    expect(await site.cases()).toEqual([]);
  });

  test("takes over what a dead consumer had read, and trims only what every group has done", async () => {
    const site = await openSite({ config: { flows: [ask], workerTimeout: "2s" } });
    const { redis, keys } = site.system;
    await site.push(askEvent("orphan"), askEvent("unread"));
    for (const group of ["worthit", "platform"]) await redis.xgroup("CREATE", keys.events, group, "0");
    await redis.xreadgroup("GROUP", "worthit", "dead", "COUNT", 1, "STREAMS", keys.events, ">");

    await site.run();
    await site.rests(2);
    await until(async () => expect((await redis.xpending(keys.events, "worthit"))[0]).toBe(0));
    expect(await redis.xlen(keys.events)).toBe(2);
    await redis.xgroup("DESTROY", keys.events, "platform");
    await until(async () => expect(await redis.xlen(keys.events)).toBe(0));
  });

  test("does not acknowledge an entry that Postgres did not take", async () => {
    const site = await openSite({ config: { flows: [ask], workerTimeout: "2s" } });
    await site.sql`alter table worthit.cases add constraint broken check (event_id <> 'unlucky')`;
    await site.run();
    await site.push(askEvent("unlucky"), askEvent("neighbour"));
    await site.reaches("neighbour", "done");
    expect((await site.system.redis.xpending(site.system.keys.events, "worthit"))[0]).toBe(1);

    await site.sql`alter table worthit.cases drop constraint broken`;
    await site.reaches("unlucky", "done");
  });

  test("puts a report of danger ahead of a hundred waiting messages", async () => {
    const site = await openSite({ script: routeTo("template") });
    await site.run(["ingest"]);
    await site.push(
      ...Array.from({ length: 100 }, (_, index) => messageEvent(`m-${index}`)),
      messageEvent("fire", "Arde tabloul electric!"),
    );
    await until(async () => expect(await site.system.queues.fast.count()).toBe(101));

    await site.run(["fast"], { concurrency: 1 });
    expect(await site.rests(101)).toEqual({ done: 100, waiting: 1 });
    expect((await site.outcomes())[0].data.caseId).toBe("fire");
  });
});

test("an event in CloudEvents' binary mode is built from its headers", async () => {
  const site = await openSite({ config: { flows: [ask] } });
  const { url } = await site.run(["ingest"]);
  const attributes = {
    "ce-specversion": "1.0",
    "ce-source": "/shop",
    "ce-id": "c-1",
    "ce-type": "ask",
    "ce-subject": "Pop%C8%99an",
  };
  const headers = { ...attributes, authorization: "Bearer ingest-token", "content-type": "application/json" };
  const response = await fetch(`${url}/v1/events`, { method: "POST", headers, body: '{"minutes":2}' });
  expect(await response.json()).toEqual({ results: [{ id: "c-1", status: "accepted" }] });
  expect(await site.case("c-1")).toMatchObject({ subject: "Popșan", data: { minutes: 2 } });
});
