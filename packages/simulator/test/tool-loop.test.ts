import { expect, test } from "vitest";
import { ask, objectOf, start, textOf } from "./support.ts";

const string = { type: "string" };
const tools = [
  {
    name: "search_docs",
    description: "Finds a cancellation policy",
    input_schema: objectOf({ query: string }),
  },
  {
    name: "get_quote",
    description: "Prices a room",
    input_schema: objectOf({ room: string, hours: { type: "integer" } }),
  },
];
const task = 'Call get_quote for {"booking": {"room": "Focus }", "hours": 3, "member": "Ana"}}.';

async function secondTurn() {
  const { claude } = await start();
  const request = ask(task, { tools });
  const { content } = await claude.messages.create(request);
  const result = { type: "tool_result", tool_use_id: content[1].id, content: "6000" };
  const messages = [...request.messages, { role: "assistant", content }, { role: "user", content: [result] }];
  return { claude, content, next: { ...request, messages } };
}

test("it calls the named tool with the task's values, and ends after the result", async () => {
  const { claude, content, next } = await secondTurn();
  expect(content[1].name).toBe("get_quote");
  expect(content[1].input).toEqual({ room: "Focus }", hours: 3 });
  const last = await claude.messages.create(next);
  expect(last.stop_reason).toBe("end_turn");
  expect(textOf(last)).toContain("simulated");
});

test("with no tool named it takes the closest, and gives it the task's words", async () => {
  const { claude } = await start();
  const message = await claude.messages.create(
    ask("Check the policy on cancelling", { tools: tools.toReversed() }),
  );
  expect(message.stop_reason).toBe("tool_use");
  expect(message.content[1]).toMatchObject({
    name: "search_docs",
    input: { query: "Check the policy on cancelling" },
  });
});

test("it calls nothing when the choice is none", async () => {
  const { claude } = await start();
  const message = await claude.messages.create(ask(task, { tools, tool_choice: { type: "none" } }));
  expect(message.stop_reason).toBe("end_turn");
});

test("thinking must come back untouched, after the same prompt", async () => {
  const { claude, content, next } = await secondTurn();
  await expect(claude.messages.create({ ...next, system: "New rules" })).rejects.toThrow("have changed");
  content[0].thinking = "Edited";
  await expect(claude.messages.create(next)).rejects.toThrow("Invalid `signature`");
});
