import { expect, test } from "vitest";
import { OTHER_IBAN, run } from "./support.ts";

const REJECTED = { decisions: { decision: { approved: false } } };
const APPROVED = { decisions: { decision: { approved: true } } };

/** Sends invoices as new events that share one set of records. */
function desk() {
  const records = new Map();
  let count = 0;
  return (document = {}, given = {}) => run(document, { id: `case-${++count}`, records, ...given });
}

test("of copies that arrive at once, exactly one is proposed for payment", async () => {
  const send = desk();
  const runs = await Promise.all([send(), send({ number: "fct-42", cui: "18547290" }), send()]);
  expect(runs.map(({ proposal }) => proposal.amount).sort()).toEqual(["0.00", "0.00", "786.50"]);
  const repeat = runs.find(({ codes }) => codes.length > 0);
  expect(repeat.findings).toMatchObject([{ code: "duplicate", copy: "repeat" }]);
  expect(repeat.proposal.kind).toBe("nothing_to_pay");
  expect(repeat.step("analysis")).toBeUndefined();
});

test("the same number with other content is a conflict, and is held", async () => {
  const send = desk();
  await send();
  const { findings, proposal } = await send({ quantity: "1100" });
  expect(findings).toMatchObject([{ code: "duplicate", copy: "conflict", caseId: "case-1" }]);
  expect(proposal).toMatchObject({ kind: "held_payment", holds: ["duplicate"], iban: null });
});

test.each([
  ["the same case, run again", {}, { id: "case-1" }],
  ["another number", { number: "FCT 43" }, {}],
  ["another supplier", { cui: "RO19" }, { settings: {} }],
  ["a credit note in its own series", { root: "CreditNote" }, {}],
  ["a copy for information", { type: "751" }, {}],
])("%s is no duplicate", async (_, document, given) => {
  const send = desk();
  await send();
  expect((await send(document, given)).codes).toEqual([]);
});

test("one credit, as a credit note and as a negative invoice, is a repeat", async () => {
  const send = desk();
  await send({ root: "CreditNote" });
  expect((await send({ quantity: "-1000" })).findings).toMatchObject([{ code: "duplicate", copy: "repeat" }]);
});

test("after a rejection one new copy can be paid, with a warning", async () => {
  const send = desk();
  await send({}, REJECTED);
  const runs = await Promise.all([send(), send()]);
  expect(runs.map(({ codes, proposal }) => [...codes, proposal.amount]).sort()).toEqual([
    ["duplicate", "0.00"],
    ["rejected_before", "786.50"],
  ]);
});

test("rejecting one copy does not free the number while another stands", async () => {
  const send = desk();
  await send({}, APPROVED);
  await send({}, REJECTED);
  expect((await send()).codes).toEqual(["duplicate"]);

  await send({ quantity: "900" }, APPROVED);
  await send({}, { id: "case-1", ...REJECTED });
  expect((await send({ quantity: "900" })).proposal.kind).toBe("nothing_to_pay");
});

test("approving a changed account does not teach it", async () => {
  const send = desk();
  await send({ ibans: [OTHER_IBAN] }, APPROVED);
  expect((await send({ number: "43", ibans: [OTHER_IBAN] })).codes).toEqual(["iban_changed"]);
});

test.each(["FCT 0042", "FCT 50"])(
  "a correction numbered %s is held and points to its original",
  async (number) => {
    const send = desk();
    await send();
    const correction = { type: "384", number, corrects: "FCT42", quantity: "900" };
    const { findings, proposal } = await send(correction);
    expect(findings).toMatchObject([{ code: "corrected_invoice", caseId: "case-1" }]);
    expect(proposal.kind).toBe("held_payment");
    expect((await send(correction)).codes).toEqual(["duplicate"]);
  },
);

test("an invoice that comes after its correction is superseded, and no other is", async () => {
  const send = desk();
  await send({ type: "384", number: "FCT 50", corrects: "FCT 42" });
  expect((await send()).codes).toEqual(["superseded"]);
  expect((await send({ number: "FCT 43" })).codes).toEqual([]);
});

test("credits may add up to their original, and no further", async () => {
  const send = desk();
  const credit = (number, quantity, corrects = "FCT 42") =>
    send({ root: "CreditNote", number, quantity, corrects });
  await send({ totals: { Prepaid: "700", Payable: "86.50" } });
  expect((await credit("C1", "600")).codes).toEqual([]);
  expect((await credit("C2", "400")).codes).toEqual([]);
  expect((await credit("C3", "100")).findings).toMatchObject([
    { code: "credit_above_original", atStake: "78.65" },
  ]);
  expect((await credit("C4", "5000", "unseen 1")).codes).toEqual([]);
});

test("the same amount under a new number is suspect only for the same period", async () => {
  const send = desk();
  await send({ month: "2026-08" });
  expect((await send({ number: "43", month: "2026-09" })).codes).toEqual([]);
  expect((await send({ number: "44", month: "2026-08" })).codes).toEqual(["possible_duplicate"]);
});
