import { describe, expect, test } from "vitest";
import { read, table, wide } from "./files.ts";
import { house, mapped, readingsOf } from "./series.ts";

const truth = house({ days: 2, start: "2026-09-12T21:00:00Z" });
const spring = house({ length: 92, start: "2026-03-28T22:00:00Z" });
const autumn = house({ length: 100, start: "2026-10-24T21:00:00Z" });
const clean = table(truth);
const day = (date, series, arrange = (values) => values) =>
  wide([[date, arrange(series.importKwh), arrange(series.exportKwh)]]);

/** The second file's side, or why it was refused. */
async function sideOf(text, options) {
  const [reading] = await read({ "distributor.csv": clean, "gateway.csv": text }, options);
  return reading.data?.gateway ?? reading.reason;
}

describe("tables", () => {
  const [header, ...rows] = clean.trim().split("\n");
  test.each([
    ["Wh", table(truth, { header: "Time,Import (Wh),Export (Wh)", scale: 1000 })],
    ["a unit with a space in it", table(truth, { header: "Time,Import (K Wh),Export (k W h)" })],
    [
      "average kW",
      table(truth, { header: "t,a,b", scale: 4 }),
      { unit: "kW", import: "gateway=a", export: "gateway=3" },
    ],
    ["end stamps", table(truth, { late: 1 })],
    ["offsets", table(truth, { zone: "Asia/Tokyo", format: "yyyy-MM-dd'T'HH:mm:ssZZ" })],
    ["another zone", table(truth, { zone: "UTC" }), { zone: "gateway=UTC", stamp: "start" }],
    ["American dates", table(truth, { format: "M/d/yy h:mm a" })],
    ["month names", table(truth, { format: "d-MMM-yyyy HH:mm" })],
    [
      "a date and a time column",
      table(truth, { header: "Data,Ora,Consum kWh,Injecție kWh", format: "dd.MM.yyyy,HH:mm" }),
    ],
    ["semicolons and decimal commas", clean.replaceAll(",", ";").replaceAll(".", ",")],
    ["UTF-16 and CRLF", Buffer.from(`\ufeff${clean.replaceAll("\n", "\r\n")}`, "utf16le")],
    [
      "titles, empty rows and a total",
      `Meter,7\nExported,2026-10-01\n\n${clean.replaceAll("\n", "\n,,\n")}Total,1,2\n`,
    ],
    ["a row of units", ["time,import,export", ",kWh,kWh", ...rows].join("\n")],
    ["the newest row first", [header, ...rows.toReversed()].join("\n")],
  ])("reads %s", async (_, text, options = {}) => expect(await sideOf(text, options)).toEqual(truth));

  test("an empty cell is missing, not zero", async () => {
    const holed = mapped(truth, (kwh, at) => (at === 5 ? null : kwh));
    expect(await sideOf(table(holed))).toEqual(holed);
  });

  test("keeps repeated rows, and indexes, for the diagnosis", async () => {
    expect((await sideOf(`${clean}${rows.at(-1)}\n`)).readings).toHaveLength(readingsOf(truth).length + 1);
    expect((await sideOf("Data;Index import kWh\n01.09.2026;7310,5\n01.10.2026;7453")).readings).toEqual([
      { at: "2026-08-31T21:00:00Z", importIndexKwh: 7310.5 },
      { at: "2026-09-30T21:00:00Z", importIndexKwh: 7453 },
    ]);
  });

  test.each([
    [table(truth, { header: "time,import,export" }), /^gateway.csv: line 1: .*"import".*--unit/],
    [table(truth, { header: "time,a_kwh,b_kwh" }), /--import and --export/],
    [table(house({ days: 2 }), { format: "dd/MM/yyyy HH:mm" }), /line 2: "01\/09\/2026 00:00".*--dates/],
    [[header, ...rows.slice(10, 40)].join("\n"), /--stamp gateway=start/],
    [table(mapped(truth, (_, at) => 7000 + at)), /--values index/],
    ["time;import Wh\n2026-09-13 00:00;1.250\n2026-09-13 00:15;980", /line 2: "1.250".*--decimal/],
    [`${clean}2026-09-15 00:00,abc,0`, /^gateway.csv: line 194: "abc" is not a number/],
    [`${clean}2026-09-15 00:00,-1,0`, /line 194: "-1" is negative/],
    [`${clean}2026-09-31 00:00,1,0`, /line 194: "2026-09-31 00:00" is not a date/],
    [`${clean}2026-09-15 00:00,0,5,0`, /line 194: .* has 4 cells/],
    [clean + table(mapped(truth, (kwh) => kwh + 1)), /Keep one meter in a file/],
    ["%PDF-1.7", /this is a PDF/],
    [clean, /--price/, { price: undefined }],
    [clean, /--unit cannot be "kVA"/, { unit: "kVA" }],
    [clean, /--zone cannot be "Mars"/, { zone: "Mars" }],
  ])("refuses rather than guess (%#)", async (text, reason, options = {}) =>
    expect(await sideOf(text, options)).toMatch(reason),
  );
});

describe("clock changes", () => {
  test.each([spring, autumn])("a wall-clock table keeps every interval (%#)", async (series) => {
    expect(await sideOf(table(series))).toEqual(series);
    expect(await sideOf(table(series, { late: 1 }))).toEqual(series);
  });

  test("a table that ignores the change needs its zone", async () => {
    const utc = (start) => table(house({ days: 1, start }), { zone: "UTC" });
    expect(await sideOf(utc("2026-03-29T00:00:00Z"))).toMatch(/line 14: .*never happened.*--zone/);
    expect(await sideOf(utc("2026-10-25T00:00:00Z"))).toMatch(/line 14: .*happened twice.*--zone/);
  });

  test("the wide export is read by where its values stand", async () => {
    expect(await sideOf(day("2026.03.29", spring))).toEqual(spring);
    expect(
      await sideOf(day("2026.03.29", spring, (values) => values.toSpliced(12, 0, null, null, null, null))),
    ).toEqual(spring);
    expect(await sideOf(day("2026.10.25", autumn))).toEqual(autumn);
  });

  test("96 values on the long day need --dst", async () => {
    const text = day("2026.10.25", autumn, (values) => values.toSpliced(16, 4));
    expect(await sideOf(text)).toMatch(/line 2: "2026.10.25" has 100 intervals.*--dst/);
    expect(await sideOf(text, { dst: "clock" })).toEqual(
      mapped(autumn, (kwh, at) => (at >= 12 && at < 20 ? null : kwh)),
    );
  });
});

describe("pairing", () => {
  const portal = day("2026.09.13", house({ days: 1 }));
  const pairs = async (files) =>
    (await read(files)).map(({ kind, files, data }) => [kind, ...files, data?.meter].join(" ").trim());

  test("two files go in order, unless their names or the wide format say otherwise", async () => {
    expect(await pairs({ "a.csv": clean, "b.csv": clean })).toEqual(["event a.csv b.csv unnamed"]);
    expect(await pairs({ "Gateway_77.csv": clean, "77.csv": clean })).toEqual([
      "event 77.csv Gateway_77.csv 77",
    ]);
    expect(await pairs({ "a.csv": clean, "b.csv": portal })).toEqual(["event b.csv a.csv unnamed"]);
  });

  test("a folder names a meter among others, and a lone pair's only if it looks like an id", async () => {
    const within = (folder) => ({ [`${folder}/distributor.csv`]: clean, [`${folder}/gateway.csv`]: clean });
    const meters = async (files) => (await read(files)).map(({ data }) => data?.meter);
    for (const folder of ["Downloads", "export-48213", "20260930"])
      expect(await meters(within(folder))).toEqual(["unnamed"]);
    expect(await meters({ ...within("Downloads"), "notes.pdf": "%PDF-1.7" })).toEqual(["unnamed", undefined]);
    for (const folder of ["RO001E111111", "7654321"]) expect(await meters(within(folder))).toEqual([folder]);
    expect(await meters({ ...within("casa-1"), ...within("casa-2") })).toEqual(["casa-1", "casa-2"]);
  });

  test("a month's files pair by meter, and a bad pair stops no other", async () => {
    const files = {
      "m.zip/gateway/RO001E111111.csv": "nothing",
      "m.zip/distributor/RO001E111111.csv": clean,
      "m.zip/ro001e222222-2026-09-gateway.csv": clean,
      "m.zip/curba_RO001E222222.csv": portal,
      "m.zip/gateway/RO001E333333.csv": clean,
      "m.zip/notes.pdf": "%PDF-1.7",
    };
    expect(await pairs(files)).toEqual([
      "refused m.zip/distributor/RO001E111111.csv m.zip/gateway/RO001E111111.csv",
      "event m.zip/curba_RO001E222222.csv m.zip/ro001e222222-2026-09-gateway.csv RO001E222222",
      "unpaired m.zip/gateway/RO001E333333.csv",
      "refused m.zip/notes.pdf",
    ]);
  });

  test("a file that cannot be decoded stops no other pair", async () => {
    const utf32 = Buffer.of(0xff, 0xfe, 0, 0, 0x61, 0, 0, 0);
    const files = {
      "11111-dso.csv": utf32,
      "11111-gw.csv": clean,
      "22222-dso.csv": clean,
      "22222-gw.csv": clean,
    };
    expect(await read(files)).toMatchObject([
      { kind: "refused", reason: expect.stringMatching(/^11111-dso\.csv: .*as UTF-8/) },
      { kind: "event", data: { meter: "22222" } },
    ]);
  });

  test("two different meters are never compared", async () => {
    expect(
      (await read({ "RO001E111111.csv": clean, "RO001E222222.csv": clean })).map(({ kind }) => kind),
    ).toEqual(["unpaired", "unpaired"]);
  });

  test("the event's id follows from the values", async () => {
    const idOf = async (text) => (await read({ "a.csv": portal, "b.csv": text }))[0].id;
    expect(await idOf(clean.replaceAll("\n", "\r\n"))).toBe(await idOf(clean));
    expect(await idOf(table(mapped(truth, (kwh) => kwh * 2)))).not.toBe(await idOf(clean));
  });
});
