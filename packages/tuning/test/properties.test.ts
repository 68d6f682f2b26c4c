import fc from "fast-check";
import { expect, test } from "vitest";
import { read } from "./support.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 20, numRuns: 200 });
const readAnswers = (text) => read(text).answers;

const label = fc.string({ unit: fc.constantFrom(...'aț1,;|" \n') }).map((text) => `x${text}x`);
const answers = fc.array(
  fc.record({ gold: label, pred: label, confidence: fc.nat(1000).map((n) => n / 1000) }),
  { minLength: 1 },
);

function csvOf(rows, delimiter, mark = ".", newline = "\n") {
  const cells = rows.map(({ gold, pred, confidence }) => [gold, pred, String(confidence).replace(".", mark)]);
  const quoted = cells.map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`));
  return [["gold", "pred", "confidence"], ...quoted].map((row) => row.join(delimiter)).join(newline);
}

test("a calibration file comes back from any dialect of CSV, and from JSON Lines", () => {
  const dialect = fc.tuple(
    fc.constantFrom(...",;\t|"),
    fc.constantFrom(...".,"),
    fc.constantFrom("\n", "\r\n"),
  );
  check(answers, dialect, (rows, own) => {
    expect(readAnswers(csvOf(rows, ...own))).toEqual(rows);
    expect(readAnswers(rows.map((row) => JSON.stringify(row)).join("\n"))).toEqual(rows);
  });
});

test("a calibration file that is cut gives its whole rows, or an error that names the file", () => {
  check(answers, fc.nat(), (rows, at) => {
    const text = csvOf(rows, ",");
    let read = [];
    try {
      read = readAnswers(text.slice(0, at % text.length));
    } catch (error) {
      expect(error.message).toMatch(/^answers\.csv/);
    }
    expect(read).toEqual(rows.slice(0, read.length));
  });
});
