import { failure, runFlow } from "@worthit/flow";
import { expect, test } from "vitest";
import { demoDiscrepancies, discrepancy } from "../../src/discrepancy/index.ts";
import { eventData, house, indexesOf, mapped } from "./series.ts";

const [fine, gap, costly, small, totals] = demoDiscrepancies();
const triage = { triage: { correction: 0.8 } };
const analysis = {
  cause: "unexplained",
  evidence: ["69 kWh more import"],
  action: "request_meter_test",
  advice: "Ask for a test.",
  letter: "Diferența este de 69 kWh, adică 89,70 lei.",
};
const run = (event, given = {}) => runFlow(discrepancy, { event, triage, claude: { analysis }, ...given });
const stepOf = (ran, name) => ran.steps.find((step) => step.name === name);

test.each([
  [fine, []],
  [gap, ["gateway_gap"]],
])("closes with no model call when no money moves (%#)", async (event, codes) => {
  const ran = await run(event);
  expect(ran.findings.map(({ code }) => code)).toEqual(codes);
  expect(ran).toMatchObject({ state: "done", route: "none", result: { amount: "0.00" } });
  expect(ran.steps.map(({ name }) => name)).toEqual(["reconcile", "diagnosis"]);
});

test("a person gets Claude's letter and code's amount, and the member gets nothing", async () => {
  const ran = await run(totals, { decisions: { decision: { approved: true } } });
  expect(stepOf(ran, "analysis").sent).toMatchObject({
    worth: { probability: 0.8, money: "89.70", minutes: 20 },
  });
  expect(ran.asked).toMatchObject([
    {
      proposal: { amount: "89.70", currency: "RON", action: "request_meter_test" },
      avoids: true,
      alike: "unexplained",
      byHandMinutes: 20,
    },
  ]);
  expect(ran.asked[0].draft).toContain("DEMO-1005, 01.09.2026 – 30.09.2026");
  expect(ran.asked[0].draft).toContain(analysis.letter);
  expect(ran.asked[0].brief).not.toContain("Check the letter");
  expect(ran).toMatchObject({ state: "done", replies: [], result: { approved: true } });
});

test.each([
  ["request_correction", "89.70", true],
  ["request_real_reading", "89.70", true],
  ["check_gateway", "0.00", false],
  ["no_action", "0.00", false],
])("%s proposes %s, and shows the difference", async (action, amount, avoids) => {
  const { asked } = await run(totals, { claude: { analysis: { ...analysis, action } } });
  expect(asked).toMatchObject([{ proposal: { action, amount, difference: "89.70" }, avoids }]);
  expect(Boolean(asked[0].draft)).toBe(avoids);
});

test("warns of a figure that Claude made up", async () => {
  const ran = await run(totals, { claude: { analysis: { ...analysis, letter: "Ne datorați 950 lei." } } });
  expect(ran.asked[0].brief).toContain("not in the findings: 950");
});

test("a difference under minAmount reaches no model and no person", async () => {
  const ran = await run(small);
  expect(Number(ran.result.atStake)).toSatisfy((lei) => lei > 0 && lei < 0.9);
  expect(ran).toMatchObject({ state: "done", asked: [] });
  expect(stepOf(ran, "triage")).toBeUndefined();
});

const week = house();
const upTo = (series, days) => ({
  ...series,
  importKwh: series.importKwh.slice(0, 96 * days),
  exportKwh: series.exportKwh.slice(0, 96 * days),
});
test.each([
  ["check_gateway", week, mapped(week, (kwh, at) => (at > 96 && at < 400 ? null : kwh))],
  ["check_gateway", week, mapped(week, (kwh, at) => (at > 96 && at < 400 ? 0 : kwh))],
  ["check_gateway", week, upTo(week, 4)],
  ["request_missing_values", upTo(week, 4), week],
])("days without values are a task: %s (%#)", async (action, distributor, gateway) => {
  const ran = await run({ data: eventData(distributor, gateway) });
  expect(ran.asked).toMatchObject([{ proposal: { action } }]);
  expect(ran.asked[0].proposal.amount).toBeUndefined();
});

test("Claude is given local times, and the office reads Romanian", async () => {
  const ran = await run(totals, { language: "ro" });
  const { period } = JSON.parse(stepOf(ran, "analysis").sent.request.messages[0].content);
  expect(period).toEqual({ from: "2026-09-01 00:00", to: "2026-09-30 23:59" });
  expect(ran.asked[0].title).toBe("Contorul DEMO-1005: diferență neexplicată, 89,70 RON în joc");
  expect(ran.findings[0].message).toMatch(/^Distribuitorul numără/);
});

test.each([
  { triage: { triage: failure("provider_down") } },
  { claude: { analysis: failure("not_worth_it") } },
])("with no analysis, the floor decides between the inbox and closing (%#)", async (given) => {
  const large = await run(costly, given);
  expect(large.asked).toMatchObject([
    { alike: "estimated_reading", proposal: { amount: large.result.amount } },
  ]);
  expect(large.asked[0].draft).toContain("Energie preluată din rețea");
  expect(await run(small, given)).toMatchObject({ state: "done", asked: [], findings: [{ code: "drift" }] });
  expect((await run(totals, { ...given, settings: { meters: { minAmount: 89.7 } } })).state).toBe("waiting");
  expect((await run(totals, { ...given, settings: { meters: { minAmount: 89.71 } } })).state).toBe("done");
});

test("sides with nothing in common go to a person, with no amount", async () => {
  const ran = await run({ data: eventData({ importKwh: 100, period: "2026-08" }, house()) });
  expect(ran.state).toBe("waiting");
  expect(ran.asked[0].proposal.amount).toBeUndefined();
  expect(stepOf(ran, "triage")).toBeUndefined();
});

test("no provider sees the subject, the meter or a serial, and the journal holds no series", async () => {
  const readings = indexesOf(house({ days: 30 })).map((own, at) => ({
    ...own,
    serial: at < 99 ? "SN-OLD" : "SN-NEW",
  }));
  const ran = await run({ subject: "member-17", data: eventData({ readings }, { importKwh: 20 }) });
  const sent = JSON.stringify([stepOf(ran, "triage").sent, stepOf(ran, "analysis").sent]);
  expect(sent).toContain("meter_replaced");
  expect(sent).not.toMatch(/member-17|RO001E|SN-/);
  expect(JSON.stringify(stepOf(ran, "triage").sent.state)).not.toMatch(/\d/);
  expect(JSON.stringify(ran.steps.map(({ result }) => result)).length).toBeLessThan(8000);
});

test("the tolerance is a setting, and a misspelt one is an error", async () => {
  expect((await run(totals, { settings: { meters: { tolerancePercent: 40 } } })).findings).toEqual([]);
  await expect(run(totals, { settings: { meters: { tolerance: 40 } } })).rejects.toThrow(
    /settings\.meters.*tolerance/,
  );
});

test("tells the person when the amount is negative, and when the meter has no id", async () => {
  const { distributor, gateway } = totals.data;
  const data = { ...totals.data, meter: "unnamed", distributor: gateway, gateway: distributor };
  expect((await run({ data })).asked[0].brief).toMatch(
    /favour the member by 89\.70 RON.*did not name the meter/s,
  );
  expect((await run(totals)).asked[0].brief).not.toMatch(/favour the member|did not name/);
});

const SEPTEMBER = { start: "2026-09-01", end: "2026-09-30" };
function dispute(id, records, { meter = "M-1", period = SEPTEMBER, kwh = 212, approved } = {}) {
  const data = {
    meter,
    pricePerKwh: 1,
    distributor: { importKwh: kwh, period },
    gateway: { importKwh: 100 },
  };
  return run({ id, data }, { records, decisions: approved === undefined ? {} : { decision: { approved } } });
}

test.each([
  ["the same month, with other figures", {}, { kwh: 230, meter: "m-1" }, true],
  ["the same month, already approved", { approved: true }, {}, true],
  [
    "a period that shares one day",
    {},
    { period: { start: "2026-09-30", end: "2026-11-15" }, kwh: 300 },
    true,
  ],
  ["the same totals with no period", {}, { period: null }, true],
  ["the same totals of an unnamed meter", { meter: "unnamed" }, { meter: "unnamed" }, true],
  ["other totals of an unnamed meter", { meter: "unnamed" }, { meter: "unnamed", kwh: 230 }, false],
  ["the next month, with the same totals", {}, { period: "2026-10" }, false],
  ["another meter", {}, { meter: "M-2" }, false],
  ["the same month, once rejected", { approved: false }, {}, false],
])("a second correction for %s is marked as a repeat, or not", async (_, first, second, repeats) => {
  const records = new Map();
  expect((await dispute("first", records, first)).asked[0].proposal.proposedBefore).toBeUndefined();
  const { asked, findings } = await dispute("second", records, second);
  const [{ title, brief, proposal, alike }] = asked;

  expect(proposal.proposedBefore).toEqual(repeats ? ["first"] : undefined);
  const signs = [
    findings.some(({ code }) => code === "proposed_before"),
    title.endsWith("proposed before"),
    brief.includes('proposed in "first"'),
    alike === undefined,
  ];
  expect(signs).toEqual(signs.map(() => repeats));
});
