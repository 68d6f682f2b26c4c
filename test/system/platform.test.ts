import { readdirSync, readFileSync } from "node:fs";
import { closeFault } from "@worthit/cases";
import { defineFlow, httpProducer, Outcome, streamProducer, z } from "@worthit/sdk";
import { DEMOS } from "@worthit/sdk/demo";
import { jsonSchemas } from "@worthit/sdk/schemas";
import { describe, expect, test } from "vitest";
import { faultsBy } from "../support/schemas.ts";
import { openSite, until } from "../support/site.ts";

const sampler = defineFlow({
  type: "sampler",
  data: z.enum(["ask", "think", "break"]),
  async run({ data }, { step }) {
    if (data === "break") await Promise.all([step.note("one", {}), step.note("two", {})]);
    if (data === "think")
      await step.claude("think", { model: "answer", prompt: "Hi", worth: { minutes: 5 } });
    const proposal = { amount: "-1.50", currency: "RON" };
    const { approved } = await step.human("ask", { title: "Pay?", draft: "Paid.", proposal, minutes: 1 });
    await step.note("note", { result: { approved }, findings: [{ code: "seen", message: "Seen." }] });
    if (approved) await step.reply("reply", { text: "Paid." });
  },
});

describe("the published schemas", () => {
  test('are current: "npm run schemas" makes them again', () => {
    const folder = new URL("../../schemas/", import.meta.url);
    const files = readdirSync(folder).map((file) => [
      file,
      JSON.parse(readFileSync(new URL(file, folder), "utf8")),
    ]);
    expect(Object.fromEntries(files)).toEqual(jsonSchemas());
  });

  test("take the demos' events and a null for what is absent, and refuse what is wrong", () => {
    const envelope = faultsBy("event.json");
    const types = ["message", "discrepancy", "invoice", "booking"];
    const data = Object.fromEntries(types.map((type) => [type, faultsBy(`${type}.data.json`)]));
    const events = JSON.parse(
      JSON.stringify(Object.values(DEMOS).flatMap((demo) => demo(new Date()).waves.flat())),
    );
    expect(new Set(events.map(({ type }) => type))).toEqual(new Set(types));
    for (const event of events)
      expect([...envelope(event), ...data[event.type](event.data)], event.id).toEqual([]);

    expect(envelope({ id: 7, type: "message", subject: null, specversion: "1.0" })).toEqual([]);
    expect(data.message({ text: "Hi", member: { statement: null } })).toEqual([]);
    expect(data.invoice({ xml: "<Invoice/>" })).toEqual([]);
    expect(envelope({ type: "message" })).not.toEqual([]);
    for (const type of types) expect(data[type]({ xml: 1 }), type).not.toEqual([]);
  });

  test("fit real outcomes of every type", async () => {
    const site = await openSite({ config: { flows: [sampler] } });
    await site.run();
    const { send } = streamProducer({
      redis: site.system.redis,
      redisPrefix: site.system.config.redisPrefix,
    });
    await send(sampler, { id: "unknown", data: "other" });
    await site.push("not JSON");
    await send(sampler, { id: "yes", subject: 17, data: "ask" });
    await send(sampler, { id: "no", data: "ask" });
    await send(sampler, { id: "later", defer: true, data: "think" });
    await send(sampler, { id: "broken", data: "break" });
    expect(await site.rests(4)).toEqual({ waiting: 3, deferred: 1 });
    await site.decide("yes");
    await site.decide("no", { approved: false });
    await until(async () => expect(await site.alerts()).toHaveLength(1));
    await closeFault(site.system, "broken", { by: "operator", text: "We will call you." });
    await site.rests(4);

    const outcomes = await site.outcomes();
    const faultsOf = faultsBy("outcome.json");
    expect(new Set(outcomes.map(({ type }) => type))).toEqual(
      new Set(Outcome.options.map(({ shape }) => shape.type.value)),
    );
    for (const outcome of outcomes) {
      expect(faultsOf(outcome), JSON.stringify(outcome)).toEqual([]);
      expect(Outcome.parse(outcome)).toEqual(outcome);
      expect(faultsOf({ ...outcome, newer: 1, data: { ...outcome.data, newer: 1 } })).toEqual([]);
      expect(faultsOf({ ...outcome, data: {} })).not.toEqual([]);
    }
  });
});

test("the HTTP producer gives each event's receipt, and throws when ingest turns the request away", async () => {
  const site = await openSite({ config: { flows: [sampler] } });
  const { url } = await site.run(["ingest"]);
  const { send } = httpProducer({ url, token: site.env.WORTHIT_INGEST_TOKEN });
  expect(await send(sampler, { id: 1, data: "ask" })).toEqual({ id: "1", status: "accepted" });
  expect(await send(sampler, { id: 1, data: "ask" })).toEqual({ id: "1", status: "duplicate" });
  expect(await send(sampler, { id: 2, data: "other" })).toMatchObject({ status: "rejected", field: "data" });
  await expect(httpProducer({ url, token: "stale" }).send(sampler, { id: 3, data: "ask" })).rejects.toThrow(
    /401.*WORTHIT_INGEST_TOKEN/,
  );
});
