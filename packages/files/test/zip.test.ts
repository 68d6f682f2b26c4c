import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { file, read } from "./support.ts";

const CSV = Buffer.from("at;kwh");
const zip = (entries, level = 6) => Buffer.from(zipSync(entries, { level }));

/** Overwrites a field of the first entry in the central directory. */
function patched(bytes, offset, value) {
  bytes.writeUInt32LE(value, bytes.indexOf("PK\x01\x02") + offset);
  return bytes;
}
const [FLAGS, CHECKSUM, SIZE] = [8, 16, 24];

test("expands a ZIP and the ZIPs in it, in order and without litter", async () => {
  const month = zip({ "b.csv": CSV, "a/day.zip": zip({ "c.csv": CSV }), "__MACOSX/._b.csv": CSV });
  expect((await read([file("month.zip", month)])).map(({ kind, files }) => [kind, ...files])).toEqual([
    ["event", "month.zip/a/day.zip/c.csv"],
    ["event", "month.zip/b.csv"],
  ]);
});

const many = Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [`${n}`, CSV]));

test.each([
  ["declares too much", patched(zip({ a: CSV }), SIZE, 2 ** 30), /limit of 128 MiB/],
  ["declares less than it holds", patched(zip({ a: Buffer.alloc(2 ** 20) }), SIZE, 10), /past the size/],
  ["has too many entries", zip(many, 0), /limit of 10,000 files/],
  ["is nested three deep", zip({ a: zip({ b: zip({ c: CSV }) }) }), /inside two others/],
  ["is cut short", zip({ a: CSV }).subarray(0, 40), /cut short/],
  ["has a wrong checksum", patched(zip({ a: CSV }), CHECKSUM, 1), /checksum/],
  ["has a password", patched(zip({ a: CSV }), FLAGS, 0x80001), /password/],
  ["is a workbook", zip({ "[Content_Types].xml": CSV }), /as CSV/],
  ["is empty", zip({}), /no files/],
])("refuses a ZIP that %s, and reads the next", async (_, bytes, reason) => {
  expect(await read([file("bad.zip", bytes), file("good.zip", zip({ a: CSV }))])).toMatchObject([
    { kind: "refused", reason: expect.stringMatching(reason) },
    { kind: "event", files: ["good.zip/a"] },
  ]);
});
