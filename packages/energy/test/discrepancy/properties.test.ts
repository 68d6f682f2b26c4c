import fc from "fast-check";
import { expect, test } from "vitest";
import { read, table } from "./files.ts";

const check = (numRuns, ...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 17, numRuns });

/** An ordinary day, and both days on which the clocks change. */
const DAYS = [
  ["2026-09-13T00:00:00+03:00", 24],
  ["2026-10-25T00:00:00+03:00", 25],
  ["2026-03-29T00:00:00+02:00", 23],
];
const days = fc.constantFrom(...DAYS).chain(([start, hours]) => {
  const values = fc.array(
    fc.nat(4999).map((wh) => wh / 1000),
    { minLength: hours, maxLength: hours },
  );
  return fc.record({
    start: fc.constant(start),
    minutes: fc.constant(60),
    importKwh: values,
    exportKwh: values,
  });
});

const dialects = fc.record({
  format: fc.constantFrom(
    "yyyy-MM-dd HH:mm",
    "dd.MM.yyyy HH:mm:ss",
    "yyyy-MM-dd'T'HH:mm:ssZZ",
    "M/d/yyyy h:mm a",
  ),
  unit: fc.constantFrom("kWh", "Wh"),
  marks: fc.constantFrom(",.", ";,", ";.", "\t,"),
  newline: fc.constantFrom("\n", "\r\n"),
  quoted: fc.boolean(),
});

function written(series, { format, unit, marks: [delimiter, decimal], newline, quoted }) {
  const text = table(series, {
    header: `time,import (${unit}),export (${unit})`,
    format,
    scale: unit === "Wh" ? 1000 : 1,
  });
  const cellOf = (cell, column) =>
    (column > 0 ? cell.replace(".", decimal) : cell).replace(/^.*$/, quoted ? '"$&"' : "$&");
  return text
    .trimEnd()
    .split("\n")
    .map((line) => line.split(",").map(cellOf).join(delimiter))
    .join(newline);
}

const readTwice = async (text) => (await read({ "distributor.csv": text, "gateway.csv": text }))[0];

/** Each figure by its moment, whichever form the side has. */
function figuresOf({ readings, start, minutes, importKwh, exportKwh }) {
  const momentOf = (index) => Date.parse(start) + index * minutes * 60_000;
  const all = readings
    ? readings.map((one) => [Date.parse(one.at), one.importKwh, one.exportKwh])
    : importKwh.map((kwh, index) => [momentOf(index), kwh, exportKwh[index]]);
  return all.flatMap(([ms, ...both]) =>
    both.flatMap((kwh, side) => (kwh == null ? [] : `${ms} ${side} ${kwh}`)),
  );
}

test("a day comes back exactly from any dialect of CSV, also when the clocks change", async () => {
  await check(60, days, dialects, async (series, dialect) => {
    const { data, reason } = await readTwice(written(series, dialect));
    expect(reason).toBeUndefined();
    expect(figuresOf(data.gateway)).toEqual(figuresOf(series));
  });
});

test("a table with a stray cell or a lost one is refused by its name, or gives only figures that it had", async () => {
  const stray = fc.constantFrom(
    "",
    "n/a",
    "-",
    "#REF!",
    "1.2.3",
    "12 kg",
    "1e999",
    '"',
    "0x10",
    "1,2,3,4",
    null,
  );
  await check(100, days, dialects, fc.nat(), fc.nat(2), stray, async (series, dialect, row, column, cell) => {
    const lines = written(series, dialect).split(dialect.newline);
    const at = 1 + (row % (lines.length - 1));
    const [delimiter] = dialect.marks;
    lines[at] = lines[at]
      .split(delimiter)
      .toSpliced(column, 1, ...(cell === null ? [] : [cell]))
      .join(delimiter);

    const { data, reason } = await readTwice(lines.join(dialect.newline));
    if (reason) expect(reason).toMatch(/^distributor\.csv: /);
    else expect(figuresOf(series)).toEqual(expect.arrayContaining(figuresOf(data.gateway)));
  });
});

test("any other text is refused by its name", async () => {
  const cells = fc.constantFrom(
    "Zi",
    "Frecventa",
    "Marime",
    "Q1",
    "time",
    "kWh",
    "EA",
    "15",
    ";",
    ",",
    '"',
    "\n",
    "\0",
  );
  await check(200, fc.array(cells, { maxLength: 30, size: "max" }), async (parts) => {
    expect((await readTwice(parts.join(""))).reason).toMatch(/^distributor\.csv: /);
  });
});
