import { failure, runFlow } from "@worthit/flow";
import { describe, expect, test } from "vitest";
import { message } from "../../src/message/flow.ts";
import { fixture, labelledMessages, messagesLike } from "../fixtures.ts";

const { settings } = JSON.parse(String(fixture("messages/config.json")));
const CALM = { intent: "other", danger: 0.02 };
const DOWN = { triage: { triage: failure("provider_down") } };
const HOLDING = "Bună ziua! Verificăm situația și revenim cu un răspuns.";

const run = (
  event,
  { answers = CALM, answer = { status: "needs_person", reply: "" }, brief, ...given } = {},
) =>
  runFlow(message, {
    event: { ...event, receivedAt: new Date("2026-10-05T09:00:00Z") },
    triage: { triage: answers },
    claude: { answer, brief: { brief: "Upset.", draft: HOLDING, ...brief } },
    settings,
    ...given,
  });

const each = (prefix) => test.each(messagesLike(prefix));
const codesOf = ({ alerts }) => alerts.map(({ code }) => code);
const saying = (text) => ({ data: { text } });

describe("danger", () => {
  each("roundabout")("$id, untriaged, is told of 112 and stands above ordinary items", async (event) => {
    const ran = await run(event, DOWN);
    expect(ran.replies[0].text).toContain("112");
    expect(ran.steps.find(({ name }) => name === "route").result.urgency).toBeGreaterThanOrEqual(2.5);
  });

  each("falsealarm")("$id is left to triage", async (event) => {
    expect(codesOf(await run(event))).toEqual([]);
    expect((await run(event, DOWN)).replies[0].text).toContain("112");
  });

  test("a denial raises the alarm when no model can weigh it", async () => {
    expect(codesOf(await run(saying("Nu iese fum din invertor."), DOWN))).toEqual(["danger"]);
  });

  each("danger")("$id raises the alarm whatever triage says", async (event) => {
    for (const given of [{}, DOWN]) expect(codesOf(await run(event, given))).toEqual(["danger"]);
  });

  each("quoted")("$id only quotes it", async (event) => {
    for (const given of [{}, DOWN]) expect(codesOf(await run(event, given))).toEqual([]);
  });

  test.each([
    { answer: { status: "danger", reply: "" } },
    { answers: { intent: "correction" }, brief: { reportsDanger: true } },
  ])("can be raised by Claude (%#)", async (given) => {
    const ran = await run(saying("Peretele de lângă cutie e tot mai cald"), given);
    expect(codesOf(ran)).toEqual(["danger"]);
    expect(ran.replies).toContainEqual(expect.objectContaining({ safety: true }));
  });

  test.each([
    ["Dacă vedeți ceva neobișnuit, sunați la 112.", "model"],
    ["Aveți de plată 112 lei.", "human"],
  ])("Claude's %j takes the route %s", async (reply, route) =>
    expect((await run(saying("Ce fac la o avarie?"), { answer: { status: "answered", reply } })).route).toBe(
      route,
    ),
  );

  test("in the labelled set is always told of 112 with the providers down, and the list's alarms are rarely false", async () => {
    const alarms = [];
    for (const { text, danger } of labelledMessages()) {
      if (danger) expect((await run(saying(text), DOWN)).replies[0]?.text, text).toContain("112");
      if (codesOf(await run(saying(text))).includes("danger")) alarms.push(danger);
    }
    expect(alarms.filter((isTrue) => !isTrue).length / alarms.length).toBeLessThanOrEqual(0.2);
  });
});

each("language")("$id is acknowledged in Romanian", async (event) => {
  expect((await run(event, { answers: { intent: "correction" } })).replies[0].text).toMatch(/^Am primit/);
});

each("photo")("$id reaches a person, who is told of the attachment", async (event) => {
  const { asked, replies } = await run(event);
  expect(asked[0].brief).toContain("Attachments");
  expect(replies).toHaveLength(1);
});

test("the community's own answers are sent", async () => {
  for (const [nth, event] of messagesLike("faq").entries()) {
    const reply = settings.community.answers[nth].answer;
    expect((await run(event, { answer: { status: "answered", reply } })).route).toBe("model");
  }
});

describe("the template", () => {
  const answers = { intent: "statement_explanation", from_statement: 0.95 };
  const [produced, plain] = messagesLike("template");
  const textOf = async (event, given) => (await run(event, { answers, ...given })).replies[0].text;
  const withFigures = (figures) => ({
    data: { ...plain.data, member: { statement: { ...plain.data.member.statement, ...figures } } },
  });

  test("shows the sum, and where the rest of the production went", async () => {
    expect(await textOf(plain)).toContain("96 × 0,66 + 143 × 1,01 − 188 × 0,51 = 111,91 lei");
    expect(await textOf(produced)).toMatch(/111,91 lei.*410 kWh.*188 kWh.*222 kWh/s);
  });

  test("takes a statement's own prices, and shows none that do not add up", async () => {
    const prices = { receivedPrice: "0.66", gridPrice: 1.01, givenPrice: "0.51" };
    expect(await textOf(withFigures(prices), { settings: {} })).toContain("= 111,91 lei");
    expect(await textOf(withFigures({ amountDue: "120.00" }))).not.toContain("×");
  });
});

test("Claude may compare with an earlier statement", async () => {
  const member = {
    statement: { amountDue: 112 },
    earlierStatements: [{ month: "2026-08", amountDue: "64.20" }],
  };
  const answer = { status: "answered", reply: "În august ați avut de plată 64,20 lei." };
  expect(
    (await run({ data: { text: "De ce mai mult decât luna trecută?", member } }, { answer })).route,
  ).toBe("model");
});

each("holding")("$id stays open after a holding reply", async (event) => {
  const given = { answers: { intent: "correction" }, language: "ro" };
  const held = await run(event, { ...given, decisions: { decision: { approved: true } } });
  expect(held.replies.at(-1).text).toBe(HOLDING);
  expect([held.state, held.asked.at(-1).title]).toEqual(["waiting", "Reclamația 1 așteaptă încă răspunsul"]);

  const decisions = {
    decision: { approved: true },
    "decision-2": { approved: true, text: "Am corectat indexul." },
  };
  expect((await run(event, { ...given, decisions })).state).toBe("done");
});

test.each([
  "Nume: Ion\nDe la: ion@example.org\nMesaj: Iese fum din tablou",
  "Bună ziua,\nVecinul de la nr. 12 a scris:\nIese fum din tablou",
])("%j is no quoted history, and raises the alarm", async (text) =>
  expect(codesOf(await run(saying(text)))).toContain("danger"),
);

test("a member's answer to an automatic reply is not taken for one", async () => {
  const { replies } = await run(saying("Subiect: Re: Răspuns automat\n\nDe ce am de plată 112 lei?"));
  expect(replies).toHaveLength(1);
});
