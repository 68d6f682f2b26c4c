import { setTimeout as sleep } from "node:timers/promises";
import { erasePersonalData, findPersonalData, openIntake } from "@worthit/cases";
import { expect, test } from "vitest";
import { latch } from "../support/flows.ts";
import { BILL_QUESTION, messageEvent, routeTo } from "../support/messages.ts";
import { openSite, until } from "../support/site.ts";

const erase = async ({ system }, subject) =>
  erasePersonalData(system, await findPersonalData(system, subject));

test("a case that is erased while it waits for a worker's slot is never sent", async () => {
  const gate = latch();
  const site = await openSite({ script: (call) => gate.opened.then(() => routeTo("template")(call)) });
  await site.run(["ingest", "fast"], { concurrency: 1 });
  await site.push(messageEvent("a"));
  await until(() => expect(site.simulator.requests).toHaveLength(1));
  await site.push(messageEvent("b", `${BILL_QUESTION} zqx`), messageEvent("c"));
  await until(async () => expect(await site.system.queues.fast.getActiveCount()).toBe(2));
  // Nothing shows that a first run has come as far as its wait for a slot.
  await sleep(200);

  await erase(site, "member-b");
  gate.open();
  await site.reaches("c", "done");
  expect(JSON.stringify(site.simulator.requests)).not.toContain("zqx");
  await site.expectBalanced();
});

test("erasing a meter's old tenant does not hide the new tenant's repeated correction", async () => {
  const site = await openSite();
  await site.run(["ingest", "fast", "expensive"]);
  async function findingsOf(id, subject, start, end, importKwh) {
    const sides = { distributor: { importKwh, period: { start, end } }, gateway: { importKwh: 100 } };
    await site.push({ id, type: "discrepancy", subject, data: { meter: "M-1", pricePerKwh: 1, ...sides } });
    return (await site.reaches(id, "waiting")).findings.map(({ code }) => code);
  }
  await findingsOf("a", "old", "2026-09-01", "2026-09-10", 212);
  expect(await findingsOf("b", "new", "2026-09-11", "2026-09-30", 250)).not.toContain("proposed_before");
  await erase(site, "old");
  expect(await findingsOf("c", "new", "2026-09-11", "2026-09-30", 270)).toContain("proposed_before");
});

test("a rejected event that only mentions an erased person can be corrected under its id", async () => {
  const site = await openSite();
  const intake = openIntake(site.system);
  const text = "Iese fum din contor! Vecinul meu, member-17, a plecat";
  await intake({ event: { id: "m-9", type: "mesage", data: { text } } });
  await erase(site, "member-17");
  await intake({ event: messageEvent("m-9", text, { subject: "42" }) });
  expect(await site.cases()).toMatchObject([{ id: "m-9", subject: "42" }]);
});
