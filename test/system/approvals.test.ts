import { addOperator } from "@worthit/console";
import { Outcome, z } from "@worthit/sdk";
import { wakeDue } from "@worthit/worker";
import { describe, expect, test } from "vitest";
import { flowOf, ownEvent } from "../support/flows.ts";
import { openSite, sumOf, until } from "../support/site.ts";

const REFUND = {
  title: "Refund?",
  minutes: 2,
  byHandMinutes: 10,
  proposal: { amount: "100", currency: "RON" },
};

async function asking(options, ids = ["c"]) {
  const flow = flowOf(async (_, { step }) =>
    step.note("result", { result: await step.human("ask", { ...REFUND, ...options }) }),
  );
  const site = await openSite({ config: { flows: [flow] } });
  await site.run();
  await site.push(...ids.map((id) => ownEvent(id)));
  await site.rests(ids.length);
  const verdicts = async (id = "c") =>
    (await site.outcomes(id))
      .map((one) => Outcome.parse(one))
      .filter(({ type }) => /approved|rejected/.test(type));
  return Object.assign(site, { verdicts });
}

describe("an approval by two people", () => {
  test("goes out once, after the second, and the same person does not count twice", async () => {
    const site = await asking({ approvers: 2 });
    const [{ shown }] = await site.inbox();
    expect(await site.decide("c", { by: "Ștefan", shown })).toMatchObject({ ok: true, awaits: 1 });
    expect(await site.decide("c", { by: "stefan" })).toMatchObject({
      ok: false,
      message: expect.stringContaining("another person"),
    });
    expect(await site.verdicts()).toEqual([]);

    expect(await site.decide("c", { by: "Ana", shown })).toMatchObject({ ok: true, awaits: 0 });
    expect((await site.reaches("c", "done")).result).toMatchObject({
      approved: true,
      approvedBy: ["Ștefan", "Ana"],
      edited: false,
    });
    expect(await site.verdicts()).toMatchObject([
      { type: "case.approved", data: { approvedBy: ["Ștefan", "Ana"] } },
    ]);
    const rows = await site.ledger();
    expect([sumOf(rows, "operatorMinutes"), sumOf(rows, "savedMinutes")]).toEqual(["4", "6"]);
    await site.expectBalanced();
  });

  test("needs the first again after the second has edited it", async () => {
    const site = await asking({ approvers: 2 });
    const [{ shown }] = await site.inbox();
    await site.decide("c", { by: "Ana" });
    expect(await site.decide("c", { by: "Bob", amount: "150" })).toMatchObject({ awaits: 1 });
    expect(await site.decide("c", { by: "Ana", shown })).toMatchObject({ ok: false, code: "conflict" });

    const [edited] = await site.inbox();
    expect(edited).toMatchObject({ proposal: { amount: "150" }, approvedBy: ["Bob"] });
    await site.decide("c", { by: "Ana", shown: edited.shown });
    expect(await site.verdicts()).toMatchObject([
      { data: { proposal: { amount: "150" }, edited: true, approvedBy: ["Bob", "Ana"] } },
    ]);
  });

  test("ends at one rejection, or at its time-out even after one approval", async () => {
    const site = await asking({ approvers: 2, timeout: "1d" }, ["no", "late"]);
    for (const id of ["no", "late"]) await site.decide(id, { by: "Ana" });
    await site.decide("no", { by: "Bob", approved: false });
    await site.skip("1d");
    expect((await site.reaches("no", "done")).result).toMatchObject({ approved: false, timedOut: false });
    expect((await site.reaches("late", "done")).result).toMatchObject({ approved: false, timedOut: true });
    expect(await site.verdicts("late")).toMatchObject([{ type: "case.rejected", data: { timedOut: true } }]);
    expect(await site.decide("late", { by: "Bob" })).toMatchObject({
      ok: false,
      message: expect.stringContaining("timed out"),
    });
    await site.expectBalanced();
  });
});

test("of a decision and its time-out, exactly one stands", async () => {
  const ids = Array.from({ length: 30 }, (_, index) => `c-${index}`);
  const site = await asking({ timeout: "1d" }, ids);
  await site.skip("1d");
  const [results] = await Promise.all([
    Promise.all(ids.map((id) => site.decide(id))),
    site.system.db.transaction(wakeDue),
  ]);
  await until(async () => expect(await site.rests(30)).toEqual({ done: 30 }));
  for (const [index, id] of ids.entries())
    expect(await site.verdicts(id)).toMatchObject([
      { type: results[index].ok ? "case.approved" : "case.rejected" },
    ]);
});

test("a form is checked by the flow's own schema, and its values go out with the approval", async () => {
  const form = z.object({
    account: z
      .string()
      .trim()
      .refine((text) => text.startsWith("6"), "must be an expense account"),
    share: z.number().default(1),
  });
  const site = await asking({ form });
  const refusalOf = async (values) => (await site.decide("c", { values })).message;
  expect(await refusalOf(undefined)).toMatch(/values.account/);
  expect(await refusalOf({ account: "401" })).toMatch(/must be an expense account/);
  expect(await refusalOf({ account: "628", shar: 2 })).toMatch(/shar/);

  await site.decide("c", { values: { account: " 628 " } });
  expect((await site.reaches("c", "done")).result.values).toEqual({ account: "628", share: 1 });
  expect(await site.verdicts()).toMatchObject([{ data: { values: { account: "628", share: 1 } } }]);
});

test("a form is checked by its JSON Schema where the flow is not at hand", async () => {
  const site = await asking({ form: z.object({ account: z.string() }) });
  const approve = (values) => site.cli(["approve", "c", "--by", "Ana", "--values", values]);
  expect(await approve('{"account":628}')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("values.account"),
  });
  expect(await approve('{"account":"628"}')).toMatchObject({ code: 0 });
});

test("a role keeps everyone else from approving or rejecting", async () => {
  const site = await asking({ role: "finance" });
  await addOperator(site.system, { name: "boss", role: "admin" });
  await addOperator(site.system, { name: "clerk", role: "approver", also: ["finance"] });
  for (const verdict of [{ by: "boss" }, { by: "boss", approved: false }, { by: "stranger" }])
    expect(await site.decide("c", verdict)).toMatchObject({ ok: false, code: "forbidden" });
  expect(await site.decide("c", { by: "clerk" })).toMatchObject({ ok: true });
});
