import { expect, test } from "vitest";
import { file, read } from "./support.ts";

const event = (id) => ({ id, type: "note", data: { text: "plată" } });
const json = (id) => JSON.stringify(event(id));
const eventsIn = async (content, request = {}) =>
  (await read([file("input", content)], request)).map((parcel) => parcel.event);

test("reads one event, an array and lines, by their content", async () => {
  expect(await eventsIn(JSON.stringify(event("a"), null, 2))).toEqual([event("a")]);
  expect(await eventsIn(`[${json("a")},\n${json("b")}]`)).toEqual([event("a"), event("b")]);
  expect(await eventsIn(Buffer.from(`${json("a")}\r\n\r\n\uFEFF${json("b")}\r\n`, "utf16le"))).toEqual([
    event("a"),
    event("b"),
  ]);
});

test("a broken line is named, and the rest go on", async () => {
  expect(await read([file("input", `oops\n${json("a")}\n\n{"id": 1,}\n${json("b")}`)])).toMatchObject([
    { kind: "malformed", line: 1, text: "oops" },
    { kind: "event", line: 2 },
    {
      kind: "malformed",
      line: 4,
      reason: "Not valid JSON at line 4, column 10: JSON has no comma after the last item.",
    },
    { kind: "event", line: 5 },
  ]);
});

test("a broken document is one fault, even when some of its lines would parse", async () => {
  expect(await read([file("a.json", `[\n${json("a")}\n${json("b")}\n]`)])).toMatchObject([
    { kind: "malformed", line: 3, reason: "Not valid JSON at line 3, column 1: comma expected." },
  ]);
});

test("type and subject fill in only what an event leaves out", async () => {
  const content = JSON.stringify([
    { id: 1, subject: null, data: {} },
    { id: 2, type: "table", subject: "own", data: {} },
    7,
  ]);
  expect(await eventsIn(content, { type: "note", subject: "given" })).toEqual([
    { id: 1, type: "note", subject: "given", data: {} },
    { id: 2, type: "table", subject: "own", data: {} },
    7,
  ]);
});

test("bare data is wrapped, with an id that follows from its content and subject", async () => {
  const [first, reordered, other] = await eventsIn('{"a":1,"b":2}\n{"b": 2, "a": 1}\n{"a":2}', {
    type: "note",
  });
  const [forSomeone] = await eventsIn('{"a":1,"b":2}', { type: "note", subject: "s" });
  expect(first).toEqual({ id: reordered.id, type: "note", data: { a: 1, b: 2 } });
  expect(new Set([first.id, other.id, forSomeone.id]).size).toBe(3);
  expect(await eventsIn('{"a":1}')).toEqual([{ a: 1 }]);
});

test("endless nesting and no events are each reported", async () => {
  const files = [
    file("open.json", "[".repeat(1e5)),
    file("deep.json", `{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`),
    file("none.json", "[]"),
  ];
  expect((await read(files, { type: "note" })).map(({ reason }) => reason)).toEqual(
    [/too deeply/, /too deeply/, /no events/].map((reason) => expect.stringMatching(reason)),
  );
});
