import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { ReadUsageError } from "../src/read-events.ts";
import { file, parcelsOf, read } from "./support.ts";

const csv = file("a.csv", "at;kwh");

test("a file goes to the reader that recognises it, with its options and settings", async () => {
  const data = {
    text: "at;kwh",
    options: { unit: "Wh" },
    settings: { site: "home" },
    timeZone: "Europe/Bucharest",
  };
  expect(await read([csv], { options: { unit: "Wh" }, subject: "s" })).toEqual([
    { kind: "event", files: ["a.csv"], event: { id: "a.csv", type: "table", subject: "s", data } },
  ]);
});

test("a file that nobody recognises needs a type whose flow has a reader", async () => {
  const other = [file("b.csv", "[Export]\nx;y")];
  expect(await read(other)).toMatchObject([
    { kind: "refused", reason: expect.stringContaining("--type (table)") },
  ]);
  expect(await read(other, { flows: [] })).toMatchObject([
    { kind: "refused", reason: expect.stringContaining("no flow in the config reads other files") },
  ]);
  expect(await read(other, { type: "note" })).toMatchObject([{ kind: "refused" }]);
  expect(await read(other, { type: "table" })).toMatchObject([{ kind: "event" }]);
});

test.each([{ options: { zone: "UTC" } }, { type: "note", options: { unit: "Wh" } }, { type: "tabel" }])(
  "%j is an error before anything is sent",
  async (request) => {
    const parcels = parcelsOf([file("a.json", "{}"), csv], request)[Symbol.asyncIterator]();
    await expect(parcels.next()).rejects.toThrow(ReadUsageError);
  },
);

test("a reader that throws has its remaining files refused", async () => {
  expect(await read([csv, file("b.csv", "at;crash"), file("c.csv", "at;")])).toMatchObject([
    { kind: "event" },
    { kind: "refused", files: ["b.csv", "c.csv"], reason: "The table reader failed: out of ink" },
  ]);
});

test.each([
  ["%PDF-1.7\n", /PDF.*Send/],
  [Buffer.from("d0cf11e0a1b11ae1", "hex"), /as CSV/],
  [Buffer.from("89504e470d0a1a0a", "hex"), /image/],
  [gzipSync("at;"), /not a ZIP/],
  [Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), /binary/],
  [Buffer.alloc(64), /binary/],
  ["\uFEFF\r\n", /empty/],
])("refuses by content, and reads the other file (%#)", async (content, reason) => {
  expect(await read([file("x.json", content), csv], { type: "table" })).toMatchObject([
    { kind: "refused", files: ["x.json"], reason: expect.stringMatching(reason) },
    { kind: "event" },
  ]);
});
