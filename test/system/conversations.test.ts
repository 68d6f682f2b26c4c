import { expect, test } from "vitest";
import { BILL_QUESTION, messageEvent, routeTo, STATEMENT } from "../support/messages.ts";
import { openSite, until } from "../support/site.ts";

const subject = "member-17";
const from = (id, text) => messageEvent(id, text, { subject });
const owing = (id, amountDue) => ({
  ...from(id),
  data: { text: BILL_QUESTION, member: { statement: { ...STATEMENT, amountDue } } },
});

/** Starts at noon, so that no test runs across midnight. */
async function open(script) {
  const site = await openSite({ script });
  await site.setClock("2026-10-05T09:00:00Z");
  await site.run();
  return site;
}

async function send(site, event, state) {
  await site.push(event);
  return site.reaches(event.id, state);
}

/** Holds every call to the provider until `count` are in flight, so that their cases truly run side by side. */
function together(count, provider, script) {
  let arrived = 0;
  return async (call) => {
    if (call.provider === provider) {
      arrived += 1;
      await until(() => expect(arrived).toBeGreaterThanOrEqual(count));
    }
    return script(call);
  };
}

const answering = (triage) => (call) => routeTo(call.provider === "jev" ? triage : "model")(call);
const routesOf = async (site) => (await site.cases()).map(({ route }) => route).sort();

test("a question asked again gets the template once, Claude twice, then a person until they decide", async () => {
  const site = await open(answering("template"));
  expect((await send(site, from("m-1", `${BILL_QUESTION} Sunt la 0722 123 456.`), "done")).route).toBe(
    "template",
  );
  expect((await send(site, from("m-2"), "done")).route).toBe("model");
  expect((await send(site, from("m-3"), "done")).route).toBe("model");
  await send(site, from("m-4"), "waiting");

  expect(await site.inbox()).toMatchObject([
    {
      title: "The member has had 3 automatic answers today",
      brief: expect.stringMatching(/member: De ce.*assistant: .*111,91 lei.*assistant: Răspuns simulat/s),
    },
  ]);
  expect(site.calls("claude")).toHaveLength(2);
  const sent = JSON.stringify(site.simulator.requests);
  expect(sent).toContain("111,91 lei");
  expect(sent).not.toMatch(/member-17|0722 123/);

  await site.setClock("2026-10-05T21:00:00Z");
  expect((await send(site, from("m-5"), "done")).result.joined).toBe("m-4");
  await site.decide("m-4", { text: "Vă explic eu." });
  await site.reaches("m-4", "done");
  expect((await send(site, from("m-6"), "done")).route).toBe("model");

  const last = await send(site, from("m-7"), "done");
  const { thread } = last.steps.find(({ name }) => name === "read").result.value;
  expect(thread.filter((turn) => turn.from === "member")).toHaveLength(5);
  expect(thread).toContainEqual({ from: "person", day: "2026-10-06", text: "Vă explic eu." });
  expect(JSON.stringify(await site.sql`select key, value from worthit.records`)).not.toMatch(/member-17|lei/);
  await site.expectBalanced();
});

test("copies that arrive at once get one template and two answers, and the rest are one item for a person", async () => {
  const site = await open(together(6, "jev", answering("template")));
  await site.push(...[1, 2, 3, 4, 5, 6].map((nth) => from(`m-${nth}`)));
  await site.rests(6);

  expect(await routesOf(site)).toEqual(["human", "model", "model", "none", "none", "template"]);
  expect((await site.inbox()).map(({ draft }) => draft)).toEqual(["Răspuns simulat."]);
  await site.expectBalanced();
});

test("different templates at once stop at three, and a report of danger still gets its advice", async () => {
  const site = await open(together(5, "jev", routeTo("template")));
  await site.push(...[1, 2, 3, 4, 5].map((nth) => owing(`m-${nth}`, nth)));
  await site.rests(5);
  expect(await routesOf(site)).toEqual(["human", "none", "template", "template", "template"]);

  const smoke = await send(site, from("smoke", "Iese fum din invertor!"), "waiting");
  expect(smoke.reply).toContain("112");
  expect(smoke.steps.map(({ name }) => name)).toEqual(["read", "route", "advice", "alert", "decision"]);
});

test("complaints at once get a number each, and their alert comes after 15 working days", async () => {
  const site = await open(together(3, "jev", routeTo("person")));
  await site.push(
    ...["a", "b", "c"].map((id) => messageEvent(id, "Decontul este greșit, vreau să fie corectat.")),
  );
  await site.rests(3);

  const items = await site.inbox();
  expect(items.map(({ result }) => result.complaint.number).sort()).toEqual([1, 2, 3]);
  for (const { result, reply, deadline } of items) {
    expect(reply).toContain(`numărul ${result.complaint.number} din 05.10.2026`);
    expect(deadline).toBe("2026-10-26T21:59:59.000Z");
  }
  expect(await site.alerts()).toEqual([]);

  await site.setClock("2026-10-26T22:00:00Z");
  await until(async () => expect(await site.alerts()).toMatchObject(Array(3).fill({ code: "deadline" })));
});
