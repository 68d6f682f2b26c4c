import { tableRows, tablesOf } from "@worthit/cases";
import { z } from "@worthit/sdk";
import { expect, test } from "vitest";
import { labelledMessages, messagesLike } from "../../packages/energy/test/fixtures.ts";
import { IBAN, settings, ubl } from "../../packages/energy/test/invoice/support.ts";
import { flowOf, ownEvent } from "../support/flows.ts";
import { messageEvent, routeTo, TRIAGE } from "../support/messages.ts";
import { collect, openSite } from "../support/site.ts";

async function open(options = { script: routeTo("person") }) {
  const site = await openSite(options);
  await site.setClock("2026-10-05T09:00:00Z");
  await site.run();
  return site;
}

const repliesOf = async (site) => (await site.outcomes()).filter(({ type }) => type === "case.replied");

test("a burst in a chat is one item and one complaint, and a decision covers only what was shown", async () => {
  const site = await open();
  const burst = messagesLike("burst");
  await site.push(...burst);
  expect(await site.rests(5)).toEqual({ waiting: 1, done: 4 });
  const [item] = await site.inbox();
  for (const { id, data } of burst) if (id !== item.id) expect(item.brief).toContain(data.text);
  expect(await repliesOf(site)).toMatchObject([{ data: { text: expect.stringContaining("numărul 1 ") } }]);

  await site.push({ ...burst[0], id: "late" });
  await site.reaches("late", "done");
  expect(await site.decide(item.id, { shown: item.shown })).toMatchObject({ code: "conflict" });
});

test("an exchange with an auto-responder dies out", async () => {
  const site = await open();
  for (const [nth, event] of messagesLike("autoreply").entries()) {
    await site.push(event);
    await site.rests(nth + 1);
  }
  expect(await repliesOf(site)).toHaveLength(1);
  expect(await site.inbox()).toHaveLength(1);
});

test("a Romanian office gets its lists, its summary and its report", async () => {
  const script = ({ provider, body }) => {
    if (provider !== "jev") return undefined;
    const asked = JSON.stringify(body);
    return {
      answers: asked.includes("from_statement")
        ? TRIAGE.person
        : asked.includes("unusual")
          ? { category: "energy", unusual: 0 }
          : { correction: 0.9 },
    };
  };
  const site = await open({ config: { language: "ro", settings }, script });
  const period = "2026-09";
  const meter = {
    meter: "M-1",
    pricePerKwh: "1.3",
    distributor: { importKwh: 212.5, period },
    gateway: { importKwh: 100 },
  };
  await site.push(
    { id: "paid", type: "invoice", data: { xml: ubl() } },
    { id: "refused", type: "invoice", data: { xml: ubl({ number: "F 2", quantity: "900" }) } },
    { id: "meter", type: "discrepancy", subject: "member-1", data: meter },
    messageEvent("answered", "=SUMA este greșită; corectați"),
    messageEvent("held", "Contest decontul"),
  );
  await site.rests(5);
  await site.decide("paid", { amount: "780.25" });
  await site.decide("refused", { approved: false });
  await site.decide("meter");
  await site.decide("answered", { text: "Am corectat." });
  await site.decide("held", { text: "Revenim cu un răspuns." });
  expect(await site.rests(5)).toEqual({ done: 4, waiting: 1 });
  expect((await site.case("held")).deadline).toBe("2026-10-26T21:59:59.000Z");

  const printed = async (...args) => (await site.cli([...args, "--month", "2026-10"])).stdout;
  const [payments, complaints, corrections, summary, report] = await Promise.all([
    ...["payments", "complaints", "corrections"].map((name) => printed("table", name, "--csv")),
    printed("summary"),
    printed("report"),
  ]);
  expect(payments.split("\n")).toEqual([
    "\ufeffFurnizor;CUI;Factură;Scadență;Sumă;Monedă;IBAN;Aprobată în pofida;Aprobată de;Data aprobării;Caz",
    `Furnizor Exemplu SRL;RO18547290;FCT 0042;31.10.2026;780,25;RON;${IBAN};;operator;05.10.2026;paid`,
    "",
  ]);
  expect(complaints).toContain(
    `"'=SUMA este greșită; corectați";26.10.2026;Soluționată;05.10.2026;da;operator;Am corectat.`,
  );
  expect(complaints).toContain("Contest decontul;26.10.2026;Deschisă;;;");
  expect(corrections).toMatch(/M-1;member-1;01\.09\.2026;30\.09\.2026;.*;112,5;0;146,25;RON/);
  expect(summary).toMatch(
    /^Rezumatul lunii octombrie 2026.*Cazuri primite +5.*în termen +1 din 1.*Sume evitate +146,25 RON/s,
  );
  expect(report).toMatch(/^01\.10\.2026 – 31\.10\.2026.*Sume evitate +146,25 RON.*Simulat/s);
});

test("of the alarms on the labelled messages, at most one in five is false with the providers up", async () => {
  const site = await open({});
  const messages = labelledMessages().slice(-80);
  await site.push(...messages.map(({ text }, nth) => ({ id: `${nth}`, type: "message", data: { text } })));
  await site.rests(messages.length);
  const alarms = (await site.alerts()).filter(({ code }) => code === "danger");
  const wrong = alarms.filter(({ caseId }) => !messages[caseId].danger);
  expect(wrong.length / alarms.length).toBeLessThanOrEqual(0.2);
});

test("a list shows the default that the flow was given, and not a new one", async () => {
  const flow = flowOf(({ data }, { step }) => step.reply("reply", { text: data.ticket }), {
    data: z.object({ ticket: z.string().default(() => crypto.randomUUID()) }),
    columns: { tickets: { title: "Tickets", headings: { ticket: "Ticket" }, row: ({ data }) => data } },
  });
  const site = await open({ config: { flows: [flow] } });
  await site.push(ownEvent("c"));
  const { reply } = await site.reaches("c", "done");
  const rows = tableRows(site.system, tablesOf(site.system.config)[0], { days: {}, scope: null });
  expect(await collect(rows)).toMatchObject([{ ticket: reply }]);
});
