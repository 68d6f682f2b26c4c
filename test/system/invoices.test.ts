import { expect, test } from "vitest";
import { IBAN, OTHER_IBAN, settings, ubl } from "../../packages/energy/test/invoice/support.ts";
import { openSite } from "../support/site.ts";

const invoice = (id, document) => ({ id, type: "invoice", data: { xml: ubl(document) } });
const script = ({ provider }) =>
  provider === "jev" ? { answers: { category: "energy", unusual: 0.02 } } : undefined;

async function open() {
  const site = await openSite({ config: { settings }, script });
  await site.setClock("2026-10-05T09:00:00Z");
  await site.run();
  return site;
}

async function approvalOf(site, id) {
  expect(await site.decide(id)).toMatchObject({ ok: true });
  await site.reaches(id, "done");
  return (await site.outcomes(id)).find(({ type }) => type === "case.approved").data;
}

test("a clean invoice and a credit reach a person with no Claude call, and are approved with their signs", async () => {
  const site = await open();
  await site.push(invoice("bill"), invoice("credit", { root: "CreditNote", number: "C 7", quantity: "100" }));
  expect(await site.rests(2)).toEqual({ waiting: 2 });
  expect(site.calls("claude")).toEqual([]);
  expect((await site.outcomes()).map(({ type }) => type)).toEqual(["case.waiting", "case.waiting"]);
  expect((await site.case("credit")).result.invoice).toMatchObject({
    number: "C 7",
    payable: "78.65",
    lines: 1,
  });

  expect(await approvalOf(site, "bill")).toMatchObject({
    by: "operator",
    proposal: { kind: "payment", amount: "786.50", currency: "RON", iban: IBAN },
  });
  expect((await approvalOf(site, "credit")).proposal).toMatchObject({
    kind: "credit",
    amount: "-78.65",
    iban: null,
  });
  expect((await site.ledger({ eventId: "bill" })).at(-1)).toMatchObject({ operatorMinutes: 1 });
  await site.expectBalanced();
});

test("of two copies that arrive at once under different ids, exactly one is the duplicate", async () => {
  const site = await open();
  await site.run(["fast"]);
  const numbers = [1, 2, 3, 4, 5, 6].map((nth) => `FCT ${nth}`);
  const copiesOf = (number, index) =>
    ["a", "b"].map((copy) => invoice(`${number}${copy}`, { number, quantity: `${1000 + index}` }));
  await site.push(...numbers.flatMap(copiesOf));
  expect(await site.rests(12)).toEqual({ waiting: 12 });

  const items = await site.inbox();
  for (const number of numbers) {
    const copies = items.filter(({ proposal }) => proposal.number === number);
    expect(
      copies.map(({ findings, proposal }) => [proposal.kind, ...findings.map(({ code }) => code)]).sort(),
    ).toEqual([["nothing_to_pay", "duplicate"], ["payment"]]);
  }
  await site.expectBalanced();
});

test("a changed IBAN gets an analysis, and its approval names no account", async () => {
  const site = await open();
  await site.push(invoice("moved", { ibans: [OTHER_IBAN] }));
  expect((await site.reaches("moved", "waiting")).findings).toMatchObject([{ code: "iban_changed" }]);
  expect(site.calls("claude")).toHaveLength(1);
  expect((await approvalOf(site, "moved")).proposal).toMatchObject({ kind: "held_payment", iban: null });
  await site.expectBalanced();
});
