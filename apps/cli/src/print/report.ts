import type { BillFigures, Held, Report } from "@worthit/cases";
import { readable } from "@worthit/ledger";
import { type Columns, counted, SIMULATED_NOTICE, tableOf } from "./output.ts";
import { percent } from "./savings.ts";

export function reportLines(report: Report): string[] {
  const { currency, basis, routes, states } = report;
  const money = (amount: string): string => `${readable(amount)} ${currency}`;
  const some = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []))
      .join(", ");
  const open = some({
    active: states.active,
    deferred: states.deferred,
    sleeping: states.sleeping,
    "with a person": states.waiting,
  });

  const costBasis = basis.cost === "mixed" ? `measured, but for $${report.presumedUsd} presumed` : basis.cost;
  const minutesBasis =
    basis.operatorMinutes === "mixed"
      ? `${report.measuredMinutes} min measured, the rest assumed`
      : basis.operatorMinutes;
  const figures = [
    [
      "Model cost",
      money(report.cost),
      `$${report.costUsd} for ${counted(report.calls, "call")}; ${costBasis}`,
    ],
    ...(report.cacheSavedUsd === "0"
      ? []
      : [
          [
            "Cache saved",
            `$${readable(report.cacheSavedUsd)}`,
            "net of its writes; already off the model cost",
          ],
        ]),
    ["Operator time", `${report.operatorMinutes} min`, minutesBasis],
    [
      "Time saved",
      `${report.savedMinutes} min`,
      `worth ${money(report.value)}, net of the operator's own; assumed`,
    ],
    ["Net", money(report.net), `time saved less model cost; ${basis.net}`],
    ["Money avoided", money(report.avoided), "as approved by a person; not part of the net"],
  ];
  const table = tableOf(figures, {
    "": (row) => row[0] ?? "",
    " >": (row) => row[1] ?? "",
    "  ": (row) => row[2] ?? "",
  });
  return [
    `${titleOf(report)}:  ${counted(report.cases, "case")}${report.cases > 0 ? ` (${some(report.types)})` : ""}`,
    `Routes: ${some(routes) || "none yet"}${open && `. Still open: ${open}`}`,
    ...table,
    ...heldLines(report.held),
    ...billLines(report),
    ...stepLines(report),
    ...appliedLines(report),
    ...(report.simulated ? ["", SIMULATED_NOTICE] : []),
  ];
}

function heldLines({ replies, givenBack, lot }: Held): string[] {
  if (givenBack === 0 && !lot) return [];
  const share = lot
    ? `Of ${lot.replies} drawn at random and labelled, ${percent(lot.share)} held (95% interval: ${percent(lot.low)} to ${percent(lot.high)}).`
    : "Label the random sample to learn what share holds.";
  return ["", `Automatic answers: ${replies}, of which ${givenBack} gave their minutes back. ${share}`];
}

const titleOf = ({ from, to, tenant }: Report): string =>
  `${tenant ? `${tenant}, ` : ""}${from}${from === to ? "" : ` to ${to}`}`;

/** A day of one tenant needs no breakdown beyond its steps. */
function billLines({ from, to, tenant, tenants, flows, models, currency }: Report): string[] {
  function table<Row extends BillFigures>(
    heading: string,
    rows: Row[],
    nameOf: (row: Row) => string,
  ): string[] {
    if (rows.length === 0) return [];
    const columns: Columns<Row> = {
      [heading]: nameOf,
      "calls>": (row) => row.calls,
      "cost $": (row) => row.costUsd,
    };
    const work: Columns<Row> = {
      "cases>": (row) => row.cases,
      "min spent>": (row) => row.operatorMinutes,
      "min saved>": (row) => row.savedMinutes,
      [`net ${currency}>`]: (row) => readable(row.net),
    };
    return ["", ...tableOf(rows, heading === "model" ? columns : { ...columns, ...work })];
  }
  return [
    ...(tenant ? [] : table("tenant", tenants, (row) => row.tenant)),
    ...(from === to
      ? []
      : [...table("flow", flows, (row) => row.flow), ...table("model", models, (row) => row.model)]),
  ];
}

function stepLines({ steps }: Report): string[] {
  if (steps.length === 0) return [];
  const table = tableOf(steps, {
    flow: (row) => row.type,
    step: (row) => row.step,
    "calls>": (row) => row.calls,
    "expected $>": (row) => readable(row.expectedUsd, 3),
    "actual $>": (row) => readable(row.costUsd, 3),
    "actual/expected>": ({ expectedUsd, costUsd }) =>
      Number(expectedUsd) > 0 ? `${(Number(costUsd) / Number(expectedUsd)).toFixed(2)}×` : "",
  });
  return ["", ...table];
}

function appliedLines({ appliedThresholds }: Report): string[] {
  const applied = Object.entries(appliedThresholds).map(([name, value]) => `${name} ${value}`);
  if (applied.length === 0) return [];
  return [
    "",
    `Measured thresholds now override the config: ${applied.join(", ")}. See "worthit calibrate --status".`,
  ];
}
