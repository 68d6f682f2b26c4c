import { expect, test } from "vitest";
import { demoDay, message } from "../src/index.ts";

const withStatement = (statement) => ({ text: "?", member: { statement } });

test.each([
  { text: "?" },
  { text: "?", member: { role: "Șef de scară" }, channel: "sms" },
  withStatement({}),
  withStatement({ amountDue: -3.5, gridKwh: "143.2" }),
])("accepts %j", (data) => expect(message.data.safeParse(data).error).toBeUndefined());

test.each([
  [{}, "text", "as text"],
  [{ text: " " }, "text", "empty"],
  [withStatement({ month: "2026-13" }), "member.statement.month", "2026-09"],
  [withStatement({ amountDue: "111,91" }), "member.statement.amountDue", "111.91"],
  [withStatement({ amountDue: true }), "member.statement.amountDue", "111.91"],
  [withStatement({ amountDue: 1e21 }), "member.statement.amountDue", "billion"],
  [withStatement({ gridKwh: -1 }), "member.statement.gridKwh", "kWh"],
  [withStatement({ givenKwh: "mult" }), "member.statement.givenKwh", "kWh"],
])("rejects %j at its field", (data, field, words) => {
  const issues = message.data.safeParse(data).error.issues;
  expect(issues.map(({ path }) => path.join("."))).toEqual([field]);
  expect(issues[0].message).toContain(words);
});

test.each([{ statement: { month: "2026-9" } }, { statement: { amountDue: "111,91" } }, "member-17", null])(
  "a report of danger loses the member %j, and is accepted",
  (member) => {
    expect(message.data.parse({ text: "Iese fum", member })).toEqual({ text: "Iese fum" });
    expect(message.data.safeParse({ text: "Cât am de plată?", member }).success).toBe(false);
  },
);

test("a report of danger keeps a sound member", () => {
  const data = { text: "Iese fum", member: { role: "prosumer" } };
  expect(message.data.parse(data)).toEqual(data);
});

test("the demo's messages are valid, and new to the simulator", () => {
  const learned = message.examples.map(({ state }) => state.message.text);
  for (const { data } of demoDay()) expect(learned).not.toContain(message.data.parse(data).text);
});
