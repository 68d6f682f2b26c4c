import type { BillFigures, Held, Report } from "@worthit/cases";
import type { OfficeLanguage } from "@worthit/flow";
import { readable } from "@worthit/ledger";
import { type Columns, tableOf } from "./output.ts";
import type { ReportWords } from "./report-words.ts";
import { REPORT_WORDS } from "./report-words.ts";
import { percent } from "./savings.ts";

export function reportLines(report: Report, language: OfficeLanguage = "en"): string[] {
  const say = REPORT_WORDS[language];
  const {
    routes,
    states: { done: _, ...open },
    types,
    cases,
    appliedThresholds,
  } = report;
  const names = new Map(Object.entries(say.names));
  const some = (counts: Record<string, number>, nameOf = (key: string) => names.get(key)): string =>
    Object.entries(counts)
      .flatMap(([key, count]) => (count > 0 ? `${count} ${nameOf(key)}` : []))
      .join(", ");
  const applied = Object.entries(appliedThresholds).map(([name, value]) => `${name} ${say.figure(value)}`);

  return [
    `${titleOf(report, say)}:  ${say.cases(cases)}${cases > 0 ? ` (${some(types, String)})` : ""}`,
    say.routes(some(routes), some(open)),
    ...figureLines(report, say),
    ...heldLines(report.held, say),
    ...billLines(report, say),
    ...stepLines(report, say),
    ...(applied.length > 0 ? ["", say.applied(applied.join(", "))] : []),
    ...(report.simulated ? ["", say.simulated] : []),
  ];
}

const titleOf = ({ from, to, tenant }: Report, say: ReportWords): string =>
  `${tenant ? `${tenant}, ` : ""}${from === to ? say.day(from) : say.range(say.day(from), say.day(to))}`;

function figureLines(report: Report, say: ReportWords): string[] {
  const { currency, basis, cacheSavedUsd } = report;
  const { figure } = say;
  const money = (amount: string): string => `${figure(readable(amount))} ${currency}`;
  const costBasis = basis.cost === "mixed" ? say.presumed(figure(report.presumedUsd)) : say.bases[basis.cost];
  const minutesBasis =
    basis.operatorMinutes === "mixed"
      ? say.partlyMeasured(figure(report.measuredMinutes))
      : say.bases[basis.operatorMinutes];
  const rows = [
    [say.cost, money(report.cost), say.costNote(figure(report.costUsd), report.calls, costBasis)],
    ...(cacheSavedUsd === "0" ? [] : [[say.cache[0], `$${figure(readable(cacheSavedUsd))}`, say.cache[1]]]),
    [say.spent, `${figure(report.operatorMinutes)} min`, minutesBasis],
    [say.saved, `${figure(report.savedMinutes)} min`, say.savedNote(money(report.value))],
    [say.net[0], money(report.net), `${say.net[1]}; ${say.bases[basis.net]}`],
    [say.avoided[0], money(report.avoided), say.avoided[1]],
  ];
  return tableOf(rows, {
    "": (row) => row[0] ?? "",
    " >": (row) => row[1] ?? "",
    "  ": (row) => row[2] ?? "",
  });
}

function heldLines({ replies, givenBack, lot }: Held, say: ReportWords): string[] {
  if (givenBack === 0 && !lot) return [];
  const share = lot
    ? say.lot(
        lot.replies,
        [lot.share, lot.low, lot.high].map((part) => say.figure(percent(part))),
      )
    : say.noLot;
  return ["", `${say.held(replies, givenBack)} ${share}`];
}

/** A day of one tenant needs no breakdown beyond its steps. */
function billLines(
  { from, to, tenant, tenants, flows, models, currency }: Report,
  { headings, figure }: ReportWords,
): string[] {
  function table<Key extends "tenant" | "flow" | "model">(
    key: Key,
    rows: (BillFigures & Record<Key, string>)[],
  ): string[] {
    if (rows.length === 0) return [];
    const work: Columns<BillFigures> = {
      [`${headings.cases}>`]: (row) => row.cases,
      [`${headings.spent}>`]: (row) => figure(row.operatorMinutes),
      [`${headings.saved}>`]: (row) => figure(row.savedMinutes),
      [`net ${currency}>`]: (row) => figure(readable(row.net)),
    };
    const columns: Columns<(typeof rows)[number]> = {
      [headings[key]]: (row) => row[key],
      [`${headings.calls}>`]: (row) => row.calls,
      [headings.cost]: (row) => figure(row.costUsd),
    };
    return ["", ...tableOf(rows, key === "model" ? columns : { ...columns, ...work })];
  }
  return [
    ...(tenant ? [] : table("tenant", tenants)),
    ...(from === to ? [] : [...table("flow", flows), ...table("model", models)]),
  ];
}

function stepLines({ steps }: Report, { headings, figure }: ReportWords): string[] {
  if (steps.length === 0) return [];
  const table = tableOf(steps, {
    [headings.flow]: (row) => row.type,
    [headings.step]: (row) => row.step,
    [`${headings.calls}>`]: (row) => row.calls,
    [`${headings.expected}>`]: (row) => figure(readable(row.expectedUsd, 3)),
    [`${headings.actual}>`]: (row) => figure(readable(row.costUsd, 3)),
    [`${headings.ratio}>`]: ({ expectedUsd, costUsd }) =>
      Number(expectedUsd) > 0 ? `${figure((Number(costUsd) / Number(expectedUsd)).toFixed(2))}×` : "",
  });
  return ["", ...table];
}
