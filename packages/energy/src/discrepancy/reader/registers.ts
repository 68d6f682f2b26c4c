import { looksLikeClock, looksLikeDate, startOfRange } from "./dates.ts";
import { directionIn, unitIn, wordsOf } from "./names.ts";
import { isMissing, looksLikeNumber } from "./numbers.ts";
import type { FileOptions } from "./options.ts";
import type { Line, Sheet } from "./sheet.ts";

const MOST_REGISTERS = 24;

/**
 * Some files have one column of values, and a row for each time and register. This gives each register a column, so that
 * they are read like any other table. A file of another shape is returned as it is.
 */
export function withRegistersAsColumns(sheet: Sheet, options: FileOptions): Sheet {
  const { header, rows } = sheet;
  const columns = header.cells.map((name, at) => {
    const texts = new Set<string>();
    for (const { cells } of rows)
      if (texts.size <= MOST_REGISTERS && !isMissing(cells[at] ?? "")) texts.add(cells[at] ?? "");
    return { at, name, texts: [...texts], sample: [...texts][0] ?? "" };
  });
  const times = columns.filter(({ sample }) => looksLikeDate(sample) || looksLikeClock(startOfRange(sample)));
  const others = columns.filter((column) => !times.includes(column));
  const numeric = others.filter(({ sample }) => looksLikeNumber(sample));
  const [value, rival] = numeric.length > 1 ? numeric.filter(({ texts }) => texts.length > 1) : numeric;
  const asked = [options.import, options.export].map((name) => wordsOf(name ?? ""));
  const register = others.find(
    ({ name, texts, sample }) =>
      texts.length <= MOST_REGISTERS &&
      !looksLikeNumber(sample) &&
      (wordsOf(name) === "entity id" ||
        texts.map(wordsOf).some((words) => directionIn(words) || asked.includes(words))),
  );
  if (!register || !value || rival) return sheet;

  const unit = others.find(({ sample }) => unitIn(wordsOf(sample))?.toLowerCase() === wordsOf(sample));
  const kept = [...times, ...others.filter(({ name }) => /^(is )?estimat/.test(wordsOf(name)))];
  const stated = unitIn(wordsOf(value.name)) ?? (/index/i.test(value.name) ? "index" : "");
  const names: string[] = [];
  const byTime = new Map<string, Line[]>();
  const joined: Line[] = [];
  for (const { line, cells } of rows) {
    const own = unit ? cells[unit.at] : stated;
    const name = `${cells[register.at]} ${own ?? ""}`.trim();
    if (!names.includes(name)) names.push(name);
    const at = kept.length + names.indexOf(name);
    // A register that comes again at one time, as in autumn's repeated hour, begins another row.
    const key = times.map(({ at }) => cells[at]).join();
    const earlier = byTime.get(key) ?? [];
    const row = earlier.find(({ cells }) => cells[at] === undefined) ?? {
      line,
      cells: kept.map(({ at }) => cells[at] ?? ""),
    };
    if (!earlier.includes(row)) {
      joined.push(row);
      byTime.set(key, [...earlier, row]);
    }
    row.cells[at] = cells[value.at] || "-";
  }
  const width = kept.length + names.length;
  return {
    ...sheet,
    isChangeLog: wordsOf(register.name) === "entity id",
    header: { line: header.line, cells: [...kept.map(({ name }) => name), ...names] },
    rows: joined.map(({ line, cells }) => ({
      line,
      cells: Array.from({ length: width }, (_, at) => cells[at] ?? ""),
    })),
  };
}
