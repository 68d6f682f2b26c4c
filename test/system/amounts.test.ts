import { defineFlow, z } from "@worthit/sdk";
import { expect, test } from "vitest";
import { openSite } from "../support/site.ts";

const proposing = (type) =>
  defineFlow({
    type,
    data: z.string(),
    async run({ data: amount }, { step }) {
      await step.human("decision", { title: "Pay?", proposal: { amount, currency: "RON" }, minutes: 1 });
    },
  });

async function waiting(...events) {
  const site = await openSite({ config: { flows: [proposing("payment"), proposing("credit")] } });
  await site.run(["ingest", "fast"]);
  await site.push(...events.map(([id, type, data]) => ({ id, type, data })));
  await site.rests(events.length);
  return site;
}

test("an edited amount cannot turn round, more than double, or come from nothing, and a rise is pointed out", async () => {
  const site = await waiting(
    ["pay", "payment", "78.65"],
    ["back", "credit", "-10"],
    ["nil", "payment", "0.00"],
  );
  for (const [id, amount, words] of [
    ["pay", "-78.65", "other way"],
    ["pay", "786.50", "more than twice"],
    ["back", "-20.01", "more than twice"],
    ["nil", "5", "releases no money"],
    ["nil", "-5", "releases no money"],
  ]) {
    expect(await site.decide(id, { amount })).toMatchObject({
      code: "invalid",
      message: expect.stringContaining(words),
    });
  }
  expect(await site.inbox()).toHaveLength(3);

  expect(await site.decide("nil", { amount: "0" })).toMatchObject({ decision: { edited: false } });
  expect(await site.decide("back", { amount: "-9" })).not.toHaveProperty("raisedFrom");
  expect(await site.cli(["approve", "pay", "--by", "operator", "--amount", "80"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("more than the 78.65 that was proposed"),
  });
});

test("the inbox lists one type, and a misspelt one is named, there and among the cases", async () => {
  const site = await waiting(["pay", "payment", "1"], ["back", "credit", "-1"]);
  const [listed, misspelt, noCases] = await Promise.all([
    site.json("inbox", "--type", "credit"),
    site.cli(["inbox", "--type", "invoices"]),
    site.cli(["cases", "--type", "invoices"]),
  ]);
  expect(listed).toMatchObject([{ id: "back" }]);
  expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringContaining("There are: message") });
  expect(noCases.stdout).toContain('no flow handles "invoices". There are: message');
});
