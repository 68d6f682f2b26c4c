import type { Calibration, Measurement } from "../calibration/types.ts";
import { titleOf } from "../calibration/wording.ts";
import { cascadeChart, coverageChart, reliabilityChart } from "./charts.ts";
import { html, Markup } from "./markup.ts";
import { cascadeTable, comparisonTable, confusionTable, curveTable, type Table } from "./tables.ts";

const STYLE = new Markup(`
  :root { color-scheme: light dark; --ink: #1c2330; --soft: #5a6475; --rule: #dde1e8; --paper: #fff; }
  @media (prefers-color-scheme: dark) { :root { --ink: #e6e9ef; --soft: #a3acbb; --rule: #363d4a; --paper: #161a21; } }
  body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
  h1 { margin-bottom: 0; } h2 { margin-top: 2.5rem; } h3 { font-size: 1rem; margin: 0 0 .4rem; }
  p { overflow-wrap: anywhere; } .soft, th, figcaption { color: var(--soft); }
  .verdict { border-left: 4px solid; border-color: var(--mark); padding: .3rem .9rem; }
  .pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 2rem; margin: 2rem 0; }
  .wide { overflow-x: auto; } .pair > * { min-width: 0; }
  table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
  th, td { border-bottom: 1px solid var(--rule); padding: .25rem .5rem; text-align: left; font-weight: normal; }
  .figure { text-align: right; } td.figure { white-space: nowrap; } figure { margin: 0; }
  svg text { font-size: 12px; fill: var(--soft); } circle { fill: var(--mark); }
  polyline { fill: none; stroke: var(--mark); stroke-width: 2; stroke-linejoin: round; }
  figcaption span { display: inline-block; font-size: 13px; margin-right: 1rem; white-space: nowrap; }
  figcaption span::before { content: "● "; color: var(--mark); }
  .grid { --mark: var(--rule); stroke-width: 1; } .seen { --mark: #2f6fde; } .bound { --mark: #8fb4f2; }
  .target { --mark: var(--soft); stroke-dasharray: 5 4; stroke-width: 1; }
  .current, .warning { --mark: #d9820b; } .proposed { --mark: #1a9660; }`);

function table({ headings, rows, textColumns }: Table): Markup {
  const kind = (column: number): string => (column < textColumns ? "text" : "figure");
  return html`<div class="wide"><table>
    <tr>${headings.map((heading, column) => html`<th class="${kind(column)}">${heading}</th>`)}</tr>
    ${rows.map((row) => html`<tr>${row.map((cell, column) => html`<td class="${kind(column)}">${cell}</td>`)}</tr>`)}
  </table></div>`;
}

function section(gate: Measurement): Markup {
  return html`<h2>${titleOf(gate)}</h2>
    <p class="soft">${gate.rows} labelled rows${gate.model && `, answered by ${gate.model}`}</p>
    <p class="verdict ${gate.proposed ? "proposed" : "warning"}">${gate.summary}</p>
    ${table(comparisonTable(gate))}
    <div class="pair">${coverageChart(gate)}${reliabilityChart(gate)}</div>
    <div class="pair">
      <div><h3>By threshold</h3>${table(curveTable(gate))}</div>
      <div><h3>Confusions</h3>${gate.confusions.length > 0 ? table(confusionTable(gate)) : html`<p>None.</p>`}</div>
    </div>`;
}

/** One page that needs nothing else: no script, font or picture. */
export function calibrationPage(calibration: Calibration): string {
  const { source, at, simulated, gates, cascade, leftOut } = calibration;
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
  <title>Calibration: ${source}</title>
  <style>${STYLE}</style>
</head>
<body>
  <h1>Calibration</h1>
  <p class="soft">${source}, ${at.slice(0, 16).replace("T", " ")} UTC</p>
  ${simulated && html`<p class="verdict warning">Simulated: these answers came from a stand-in, and say nothing of Jev.</p>`}
  ${Object.entries(leftOut).map(([why, rows]) => html`<p class="soft">${rows} left out: ${why}.</p>`)}
  ${gates.map(section)}
  ${
    cascade &&
    html`<h2>With a stronger model behind it</h2>
      <div class="pair">${cascadeChart(cascade)}<div><h3>By threshold</h3>${table(cascadeTable(calibration))}</div></div>`
  }
  <h2>Method</h2>
  <p>Thresholds are tested in steps of 0.01, the safest first, each with an exact binomial test, until one fails
  (fixed-sequence testing). The guarantee assumes that the rows are a fair sample of the cases to come, that their
  labels are right, and that the model's version and the questions stay the same. Each lower bound holds for its
  threshold taken alone: picking the best-looking one from the table has no guarantee.</p>
</body>
</html>
`.text;
}
