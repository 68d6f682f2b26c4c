import { alertOf, emit, listDeliveries, retryDeliveries, sweepPersonalData } from "@worthit/cases";
import { resolveConfig } from "@worthit/sdk/config";
import { startSweep } from "@worthit/worker";
import { Webhook } from "standardwebhooks";
import { beforeEach, expect, test, vi } from "vitest";
import { flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo } from "../support/messages.ts";
import { openReceiver } from "../support/receiver.ts";
import { collect, openSite, until } from "../support/site.ts";

const SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

beforeEach(() => {
  vi.stubEnv("WORTHIT_WEBHOOK_SECRET", SECRET);
  return () => vi.unstubAllEnvs();
});

const deliveriesOf = (site, states) => collect(listDeliveries(site.system, states));
const raise = (site, code) => site.system.db.transaction((tx) => emit(tx, [alertOf(code, "Look.")]));
const received = ({ requests }) => requests.map(({ body }) => JSON.parse(body));
/** Cuts short each pause between attempts, but not the 45 s claim of an attempt under way. */
const hurry = (site) =>
  site.sql`update worthit.deliveries set due_at = worthit.now()
           where state = 'pending' and due_at <> tried_at + interval '45 s'`;

test("two processes deliver each outcome once, signed, and each case's in order", async () => {
  const receiver = await openReceiver();
  const site = await openSite({ config: { webhook: { url: receiver.url } }, script: routeTo("person") });
  await Promise.all([site.run(), site.run([])]);
  const ids = Array.from({ length: 12 }, (_, index) => `m-${index}`);
  await site.push(...ids.map((id) => messageEvent(id)));
  await site.rests(ids.length);
  const outcomes = await site.outcomes();
  await until(async () => expect(await deliveriesOf(site, ["delivered"])).toHaveLength(outcomes.length));

  const verified = receiver.requests.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers));
  expect(receiver.requests.map(({ headers }) => headers["webhook-id"])).toEqual(verified.map(({ id }) => id));
  for (const id of ids) {
    const ofCase = ({ data }) => data.caseId === id;
    expect(verified.filter(ofCase)).toHaveLength(2);
    expect(verified.filter(ofCase)).toEqual(outcomes.filter(ofCase));
  }
});

test("turning it on sends no history, and an outcome that commits late is not skipped", async () => {
  const receiver = await openReceiver();
  const site = await openSite();
  await raise(site, "before");
  expect(await deliveriesOf(site)).toEqual([]);
  await site.run([], { changes: { webhook: { url: receiver.url } } });

  await site.system.db.transaction(async (tx) => {
    await emit(tx, [alertOf("slow", "Look.")]);
    await raise(site, "quick");
    await until(() => expect(receiver.requests).toHaveLength(1));
  });
  await until(() => expect(received(receiver).map(({ data }) => data.code)).toEqual(["quick", "slow"]));
});

test("a failing outcome holds back its own case only, and a redirect or a silence is a failure", async () => {
  const answers = { moved: { status: 307, headers: { location: "/other" } }, silent: new Promise(() => {}) };
  const receiver = await openReceiver(({ body }) => answers[JSON.parse(body).data.caseId] ?? {});
  const config = { webhook: { url: receiver.url, timeout: "1s" } };
  const site = await openSite({ config, script: routeTo("person") });
  await site.run();
  await site.push(messageEvent("moved"), messageEvent("silent"), messageEvent("fine"));
  await site.rests(3);

  await until(async () => {
    const all = await deliveriesOf(site);
    const of = (id) => all.filter(({ caseId }) => caseId === id);
    expect(of("fine")).toMatchObject([{ state: "delivered" }, { state: "delivered" }]);
    expect(of("moved")).toMatchObject([{ attempts: 0 }, { error: expect.stringContaining("307") }]);
    expect(of("silent")).toMatchObject([{ attempts: 0 }, { error: expect.stringContaining("no answer") }]);
  });
  expect(receiver.requests.map(({ path }) => path)).not.toContain("/other");
});

test("it gives up in the end, with an alert that raises no other, and can be retried", async () => {
  const receiver = await openReceiver(() => ({ status: 500 }));
  const site = await openSite({ config: { webhook: { url: receiver.url } } });
  await site.setClock("2030-01-01T10:00:00Z");
  await site.run([]);
  await raise(site, "first");
  await until(async () => {
    await hurry(site);
    expect(await deliveriesOf(site)).toMatchObject([
      { state: "failed", attempts: 11 },
      { state: "failed", attempts: 11 },
    ]);
  });
  const { stdout } = await site.cli(["deliveries", "--state", "failed"]);
  expect(stdout).toContain("HTTP 500");
  expect(stdout).not.toContain("t0ken");

  // In another hour, so that only the rule against loops keeps the alert's own failures quiet.
  await site.setClock("2030-01-01T12:00:00Z");
  const [alert] = await deliveriesOf(site);
  expect((await site.cli(["retry", "--deliveries", alert.id])).code).toBe(0);
  await until(async () => {
    await hurry(site);
    expect((await deliveriesOf(site, ["pending"]))[0].attempts).toBeGreaterThan(3);
  });
  expect((await site.alerts()).map(({ code }) => code)).toEqual(["first", "delivery_failing"]);

  receiver.answer = () => ({ status: 204 });
  await site.cli(["retry", "--deliveries"]);
  await until(async () => expect(await deliveriesOf(site, ["delivered"])).toHaveLength(2));
  expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2);
});

test("a simulated database refuses a URL that is not spelled as loopback, and says why", async () => {
  const receiver = await openReceiver();
  // This is still the test's own server, so a broken guard would reach nothing else.
  const url = receiver.url.replace("127.0.0.1", "[::ffff:127.0.0.1]");
  const site = await openSite({ config: { webhook: { url } } });
  await site.run([]);
  await raise(site, "first");
  const refused = { state: "failed", error: expect.stringContaining("only to loopback") };
  await until(async () => expect(await deliveriesOf(site)).toMatchObject([refused]));
  expect(receiver.requests).toEqual([]);
});

test("a day after its URL is taken away, nothing more is queued", async () => {
  const receiver = await openReceiver();
  const site = await openSite({ config: { webhook: { url: receiver.url } } });
  await raise(site, "first");
  await site.setClock(Date.now() + 25 * 3_600_000);
  await site.run([], { changes: { webhook: {} } });
  await until(async () => expect(await deliveriesOf(site, ["failed"])).toHaveLength(1));
  await raise(site, "second");
  expect(await deliveriesOf(site)).toHaveLength(1);
});

test("a wrong secret or URL is named, and not quoted", async () => {
  const site = await openSite({ config: { webhook: { url: (await openReceiver()).url } } });
  for (const secret of [undefined, "whsec_c2hvcnQ=", "t0ken ".repeat(10)]) {
    const starting = startSweep(site.system, { WORTHIT_WEBHOOK_SECRET: secret });
    await expect(starting).rejects.toThrow(/^(?!.*t0ken).*WORTHIT_WEBHOOK_SECRET/);
  }
  expect(await site.cli(["worker", "fast"])).toMatchObject({ code: 2 });
  expect(() => resolveConfig({ webhook: { url: "ftp://t0ken" } })).toThrow(/^(?!.*t0ken).*webhook\.url/);
  expect(() => resolveConfig({}, "", { WORTHIT_ALERTS_URL: "t0ken" })).toThrow(
    /^WORTHIT_ALERTS_URL(?!.*t0ken)/,
  );
});

test("while a secret is rotated, the old and the new one both verify", async () => {
  const next = `whsec_${Buffer.alloc(32, 8).toString("base64")}`;
  vi.stubEnv("WORTHIT_WEBHOOK_SECRET", `${SECRET} ${next}`);
  const receiver = await openReceiver();
  const contentType = "application/cloudevents+json";
  const site = await openSite({ config: { webhook: { url: receiver.url, contentType } } });
  await site.run([]);
  await raise(site, "first");
  await until(() => expect(receiver.requests).toHaveLength(1));
  const [{ body, headers }] = receiver.requests;
  expect(headers["content-type"]).toBe(contentType);
  for (const secret of [SECRET, next])
    expect(new Webhook(secret).verify(body, headers).data.code).toBe("first");
});

test.each([
  [{ status: 410 }, (site) => retryDeliveries(site.system)],
  [{ status: 429, headers: { "retry-after": "600" } }, (site) => site.skip("11m")],
])("after %j nothing is sent until its time has come", async (answer, resume) => {
  const receiver = await openReceiver(() => answer);
  const site = await openSite({ config: { webhook: { url: receiver.url } } });
  await site.run([]);
  await raise(site, "first");
  await until(async () => expect((await deliveriesOf(site)).some(({ error }) => error)).toBe(true));
  receiver.answer = () => ({});
  await raise(site, "second");
  await new Promise((resolve) => setTimeout(resolve, 700));
  expect(receiver.requests).toHaveLength(1);
  await resume(site);
  await until(() => expect(received(receiver).map(({ data }) => data.code)).toContain("second"));
});

test("a receiver that has answered 410 does not keep cases past their retention", async () => {
  const receiver = await openReceiver(() => ({ status: 410 }));
  const site = await openSite({
    config: { flows: [flowOf(async () => {})], webhook: { url: receiver.url }, retention: "10d" },
  });
  const roles = await site.run(["ingest", "fast"]);
  await site.push(ownEvent("c"));
  await until(async () => expect((await deliveriesOf(site)).some(({ error }) => error)).toBe(true));
  await site.outcomes();
  await roles.stop();
  await site.skip("11d");
  await sweepPersonalData(site.system);
  expect(await site.sql`select from worthit.cases where erased_at is not null`).toHaveLength(1);
});
