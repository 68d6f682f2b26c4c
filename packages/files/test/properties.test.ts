import fc from "fast-check";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { decodeText } from "../src/decode-text.ts";
import { itemsOf } from "../src/json.ts";
import { expand, fullAllowance } from "../src/zip.ts";
import { file, read } from "./support.ts";

const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 13, numRuns: 150 });

const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text}`),
  (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
];
const encoding = fc.constantFrom(...ENCODINGS);
const newline = fc.constantFrom("\n", "\r\n", "\r");

describe("text", () => {
  test("comes back from UTF-8 and UTF-16, whatever it holds", () =>
    check(fc.string({ unit: "grapheme" }), encoding, async (text, encode) => {
      expect(decodeText(encode(`a${text}`))).toBe(`a${text}`);
    }));

  test("in Romanian or Hungarian comes back from Windows-1250", () => {
    const legacy = new TextDecoder("windows-1250").decode(
      Uint8Array.from({ length: 256 }, (_, byte) => byte),
    );
    const words = "Şi ţară ÎNTÂI PLĂŢI ĂŞTIA „măsură” Brăila–Iaşi ŐRÜLT tűz árvíz 12,5€ kWh;".split(" ");
    return check(fc.array(fc.constantFrom(...words), { minLength: 1 }), async (some) => {
      const text = some.join(" ");
      expect(decodeText(Uint8Array.from(text, (letter) => legacy.indexOf(letter)))).toBe(text);
    });
  });
});

describe("JSON", () => {
  const event = fc.record({
    id: fc.string({ unit: "binary" }),
    type: fc.constant("note"),
    data: fc.jsonValue({ maxDepth: 3 }),
  });
  const events = fc
    .array(event, { minLength: 1, maxLength: 4 })
    .map((all) => JSON.parse(JSON.stringify(all)));
  const linesOf = (all) => all.map((one) => JSON.stringify(one));

  test("gives the same events as lines or as an array, under any name, in any encoding", () => {
    const layout = fc.constantFrom(
      (all) => linesOf(all).join("\n"),
      (all) => `${JSON.stringify(all, null, 2)}\n`,
      JSON.stringify,
    );
    const name = fc.constantFrom("a.json", "a.jsonl", "-");
    return check(events, layout, newline, encoding, name, async (all, write, end, encode, own) => {
      const parcels = await read([file(own, encode(write(all).replaceAll("\n", end)))]);
      expect(parcels.map((parcel) => parcel.event)).toEqual(all);
    });
  });

  test("loses only the line that is cut, and names it", () =>
    check(events, fc.nat(), fc.nat(), newline, async (all, line, at, end) => {
      const [lines, cut] = [linesOf(all), line % all.length];
      lines[cut] = lines[cut].slice(0, 1 + (at % (lines[cut].length - 1)));
      const expected = all.map((one, index) => (index === cut ? cut + 1 : one));
      expect([...itemsOf("a.jsonl", lines.join(end))].map((item) => item.event ?? item.line)).toEqual(
        expected,
      );
    }));

  test("gives no part of an array that is cut", () =>
    check(events, fc.nat(), fc.boolean(), async (all, at, indented) => {
      const text = indented ? JSON.stringify(all, null, 2) : `[\n${linesOf(all).join(",\n")}\n]`;
      const items = [...itemsOf("a.json", text.slice(0, 1 + (at % (text.length - 1))))];
      expect(items).toMatchObject([
        { kind: "malformed", reason: expect.stringMatching(/line \d+, column \d+/) },
      ]);
    }));
});

describe("a ZIP", () => {
  const entries = fc.dictionary(fc.stringMatching(/^[a-zș]{1,5}\.csv$/), fc.uint8Array({ minLength: 1 }), {
    minKeys: 1,
    maxKeys: 3,
  });
  const level = fc.constantFrom(0, 6);
  const zip = (files, level) => Buffer.from(zipSync(files, { level, mtime: "2026-10-01" }));
  const hex = (bytes) => Buffer.from(bytes).toString("hex");

  test("gives back each file, byte for byte", () =>
    check(entries, level, async (files, packing) => {
      const found = await expand(file("z", zip(files, packing)), fullAllowance());
      const expected = Object.keys(files)
        .sort()
        .map((name) => [`z/${name}`, hex(files[name])]);
      expect(found.map(({ name, bytes }) => [name, hex(bytes)])).toEqual(expected);
    }));

  test("with any byte changed gives no other content, and drops no file without a word", () => {
    const files = { "a.csv": Buffer.from("at;kwh\n1;2\n"), "b.csv": Buffer.from("at;kwh\n3;4\n") };
    const whole = zip(files, 6);
    const contents = Object.values(files).map(hex);
    const damaged = async (at, flip) => {
      const bytes = Buffer.from(whole);
      bytes[at] ^= flip;
      const found = await expand(file("z", bytes), fullAllowance());
      const kept = found.flatMap((one) => (one.bytes ? hex(one.bytes) : []));
      expect(contents).toEqual(expect.arrayContaining(kept));
      if (!found.some(({ reason }) => reason)) expect(kept.sort()).toEqual(contents);
    };
    // The first four bytes are what makes it a ZIP.
    const property = fc.asyncProperty(
      fc.integer({ min: 4, max: whole.length - 1 }),
      fc.constantFrom(1, 2, 3, 128, 255),
      damaged,
    );
    const entryCount = whole.length - 12;
    return fc.assert(property, { seed: 14, numRuns: 300, examples: [[entryCount, 3]] });
  });
});

test("any bytes under any name come out as events or refusals, and never as an exception or as nothing", () => {
  const start = fc.constantFrom("", "{", "[", "at;", "PK\x03\x04", "\xff\xfe", "<");
  return check(
    fc.constantFrom("a.json", "a.jsonl", "a.csv", "a.zip"),
    start,
    fc.uint8Array(),
    async (name, head, rest) => {
      const parcels = await read([file(name, Buffer.concat([Buffer.from(head, "latin1"), rest]))]);
      expect(parcels).not.toEqual([]);
      for (const parcel of parcels) expect("event" in parcel || parcel.reason.length > 0).toBe(true);
    },
  );
});
