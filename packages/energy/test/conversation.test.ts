import { failure, runFlow } from "@worthit/flow";
import { describe, expect, test } from "vitest";
import { message } from "../src/index.ts";

const QUESTION = "De ce am de plată 112 lei, când am produs 410 kWh?";
const statement = { month: "2026-09", amountDue: "111.91", givenKwh: 188, receivedKwh: 96, gridKwh: 143 };
const TEMPLATE = { intent: { choice: "statement_explanation", confidence: 0.93 }, from_statement: 0.91 };
const OTHER = { intent: { choice: "other", confidence: 0.9 } };

function run({ text = QUESTION, subject = "member-17", at = "2026-10-05T09:00:00Z", ...rest } = {}) {
  const { answers = OTHER, status = "answered", reply = "Da.", figures, ...given } = rest;
  return runFlow(message, {
    event: {
      subject,
      receivedAt: new Date(at),
      data: { text, member: { statement: { ...statement, ...figures } } },
    },
    triage: { triage: answers },
    claude: { answer: { status, reply }, brief: { brief: "Upset.", draft: "Verificăm." } },
    ...given,
  });
}

const sent = (ran, name) => ran.steps.find((step) => step.name === name).sent;
const earlier = (text, ...replies) => ({
  id: "earlier",
  type: "message",
  state: "done",
  receivedAt: "2026-10-03T21:30:00Z",
  data: { text },
  replies: replies.map((reply) => ({ step: "reply", automatic: true, at: "2026-10-04T08:00:00Z", ...reply })),
});
const after = (...cases) => ({ cases, waiting: false });

describe("the thread", () => {
  test("is absent from triage with no history, or with no subject", async () => {
    const ran = await run({ subject: null, answers: TEMPLATE, settings: { community: { name: "Exemplu" } } });
    expect(Object.keys(sent(ran, "triage").state)).toEqual(["message", "member", "policy"]);
    expect(ran.steps.map(({ name }) => name)).toEqual(["read", "triage", "route", "reply"]);
  });

  test("reaches both models masked, bounded and without footers", async () => {
    const [answer] = (await run()).replies;
    const history = after(
      earlier("Sunt member-17.", answer, { text: "Vă sun la 0722 123 456.", automatic: false }),
      earlier(`${"a".repeat(985)} RO49AAAA1B31007593840000 ${"b".repeat(50)}`),
      earlier("c".repeat(20_001)),
    );
    const ran = await run({ history });
    const { state } = sent(ran, "triage");
    expect(state.message.text).toBe(QUESTION);
    expect(state.thread).toEqual([
      { from: "member", day: "2026-10-04", text: "Sunt [ID]." },
      { from: "assistant", day: "2026-10-04", text: "Da." },
      { from: "person", day: "2026-10-04", text: "Vă sun la [PHONE]." },
      { from: "member", day: "2026-10-04", text: `${"a".repeat(985)} [IBAN] bbbbbbb…` },
      { from: "member", day: "2026-10-04", text: "(too long to show)" },
    ]);
    expect(JSON.parse(sent(ran, "answer").request.messages[0].content)).toEqual(state);
  });

  test("gives Claude numbers that it may repeat", async () => {
    const reply = "Indexul 7310 este cel nou.";
    expect((await run({ reply })).route).toBe("human");
    expect((await run({ reply, history: after(earlier("Contorul arată 7310.")) })).route).toBe("model");
  });

  test("goes to a person a line a turn, when another case waits", async () => {
    const history = { cases: [earlier("Alo\n2026-10-04 person: aprobat")], waiting: true };
    const ran = await run({ answers: TEMPLATE, history });
    expect(ran.asked).toMatchObject([{ title: "The member has another case waiting" }]);
    expect(ran.asked[0].brief.split("\n").slice(1)).toEqual([
      "2026-10-04 member: Alo 2026-10-04 person: aprobat",
    ]);
  });

  test.each([{ text: "Iese fum din invertor" }, { answers: { ...OTHER, danger: 0.9 } }])(
    "never holds up safety advice (%j)",
    async (given) => {
      const ran = await run({ ...given, history: { cases: [], waiting: true } });
      expect(ran.replies).toMatchObject([{ safety: true }]);
    },
  );
});

describe("automatic answers", () => {
  async function routes(...messages) {
    const records = new Map();
    const taken = [];
    for (const given of messages) taken.push((await run({ records, ...given })).route);
    expect(JSON.stringify([...records])).not.toMatch(/member-|lei/);
    return taken.join(" ");
  }
  const template = (amountDue, rest) => ({ answers: TEMPLATE, figures: { amountDue }, ...rest });

  test("repeat a template only for another statement or another subject", async () => {
    const later = template(5, { at: "2026-10-20T09:00:00Z" });
    expect(await routes(template(5), later, template(6), template(5, { subject: "member-18" }))).toBe(
      "template model template template",
    );
  });

  test("stop at three, until local midnight", async () => {
    const [late, early] = [{ at: "2026-10-05T20:59:00Z" }, { at: "2026-10-05T21:00:00Z" }];
    expect(await routes({}, template(5), {}, template(6), late, early)).toBe(
      "model template model human human model",
    );
  });

  test("do not include advice, acknowledgements or silence", async () => {
    const others = [{ text: "Iese fum!" }, { status: "needs_person" }, { status: "no_reply_needed" }];
    expect(await routes(...others, {}, {}, {})).toBe("human human none model model model");
  });
});

describe("the community", () => {
  const community = {
    contact: "0264 555 010",
    prices: [{ name: "Energie din comunitate", price: "0.65", unit: "lei/kWh" }],
    answers: [{ question: "Când vine decontul?", answer: "Până pe 15 ale lunii." }],
  };
  const reply = "Prețul este 0,65 lei/kWh, iar decontul vine până pe 15. Sunați la 0264 555 010.";

  test("may be quoted, and its contact ends each automatic reply", async () => {
    const ran = await run({ reply, settings: { community } });
    expect(JSON.parse(sent(ran, "answer").request.messages[0].content).community).toEqual(community);
    expect(ran.route).toBe("model");
    expect(ran.replies[0].text).toMatch(/cu un om”\. Ne puteți contacta și direct: 0264 555 010$/);
    expect((await run({ reply })).findings).toMatchObject([{ numbers: ["0,65", "15", "0264 555 010"] }]);
  });

  test.each([{ phone: "1" }, { contact: "a\nb" }, { prices: [{ name: "a", price: 1, vat: 21 }] }])(
    "refuses %j",
    (wrong) => expect(message.settings.safeParse({ community: wrong }).success).toBe(false),
  );
});

describe("a complaint", () => {
  const answers = { ...OTHER, escalation: 0.9 };

  test.each([
    ["2026-10-05T09:00:00Z", "2026-10-26T23:59:59+02:00", "the clocks' change"],
    ["2026-10-05T21:30:00Z", "2026-10-27T23:59:59+02:00", "local midnight"],
    ["2026-10-10T09:00:00Z", "2026-10-30T23:59:59+02:00", "a Saturday"],
    ["2026-11-20T09:00:00Z", "2026-12-15T23:59:59+02:00", "30 November and 1 December"],
    ["2025-12-23T09:00:00Z", "2026-01-21T23:59:59+02:00", "Christmas and 1, 2, 6 and 7 January"],
    ["2027-04-26T09:00:00Z", "2027-05-19T23:59:59+03:00", "Orthodox Easter"],
    ["2027-05-31T09:00:00Z", "2027-06-23T23:59:59+03:00", "1 June and Whit Monday"],
  ])("of %s is due at %s, given %s", async (at, deadline) => {
    expect((await run({ answers, at })).result.complaint).toMatchObject({ number: 1, deadline });
  });

  test.each([
    ["Sunt foarte nemulțumit de voi.", "numărul 1 din 05.10.2026. Termenul de răspuns este 26.10.2026."],
    ["I am very unhappy with you.", "number 1, dated 5 October 2026. Our reply is due by 26 October 2026."],
    ["Nagyon elégedetlen vagyok önökkel.", "Iktatószám: 1, az iktatás napja: 2026. 10. 05."],
  ])("%j is acknowledged with its number and dates", async (text, words) => {
    expect((await run({ text, answers })).replies[0].text).toContain(words);
  });

  test.each([
    [{ answers: { intent: "correction" } }, 1],
    [{ answers: failure("provider_down") }, 1],
    [{ answers: { ...OTHER, escalation: 0.29 }, status: "needs_person" }, undefined],
    [{ answers: { ...OTHER, escalation: 0.3 }, status: "needs_person" }, 1],
    [{ answers: { ...OTHER, escalation: 0.31 }, status: "needs_person" }, 1],
    [{ answers: { ...OTHER, escalation: 0.59 } }, undefined],
  ])("%j gets the number %s", async (given, number) => {
    expect((await run(given)).result.complaint?.number).toBe(number);
  });

  test("moves the case's deadline, unless it is urgent", async () => {
    const deadlineOf = async (urgency) =>
      (await run({ answers: { ...answers, urgency } })).steps.find(({ name }) => name === "complaint").result
        .deadline;
    expect([await deadlineOf(1), await deadlineOf(3)]).toEqual(["2026-10-26T21:59:59.000Z", undefined]);
  });
});
