import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { openBusySite, samplesIn } from "../support/watch.ts";

const read = (file) => readFileSync(file, "utf8");
const { rules } = parse(read("infra/prometheus/alerts.yml")).groups[0];
const entries = [...read("docs/operating/monitoring.md").matchAll(/^#### (\w+)$/gm)].map(([, name]) => name);
const captured = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

function promtool(args, input) {
  const { error, status, stdout, stderr } = spawnSync("promtool", args, { input, encoding: "utf8" });
  expect(error, "These checks need promtool on the PATH. .ci/run installs it.").toBeUndefined();
  expect(status, stdout + stderr).toBe(0);
}

test("promtool shows each rule quiet, and firing", () => {
  promtool(["check", "config", "infra/prometheus/prometheus.yml"]);
  promtool(["test", "rules", "infra/prometheus/alerts.test.yml"]);
  const moments = parse(read("infra/prometheus/alerts.test.yml")).tests.flatMap((one) => one.alert_rule_test);
  for (const { alert } of rules) {
    const firing = moments
      .filter(({ alertname }) => alertname === alert)
      .map((at) => at.exp_alerts.length > 0);
    expect(new Set(firing), alert).toEqual(new Set([false, true]));
  }
});

test("a worker exposes each metric and label that the rules name, and just those that the docs list", async () => {
  const text = await (await openBusySite({ tenants: {} })).scrape();
  promtool(["check", "metrics"], text);

  const series = Object.keys(samplesIn(text));
  for (const { alert, expr } of rules) {
    const grouped = captured(expr, / by \((.*?)\)/g).flatMap((labels) => labels.split(", "));
    for (const [, name, matchers = ""] of expr.matchAll(/(worthit_\w+)(?:{(.*?)})?/g)) {
      const own = series.filter((one) => one.split("{")[0] === name).join();
      // Prometheus adds the namespace. This worker does not call Jev.
      const labels = [
        ...grouped.filter((label) => label !== "namespace"),
        ...captured(matchers, /(\w+)[=!]/g),
      ];
      const values = captured(matchers, /(="\w+")/g).filter((value) => value !== '="jev"');
      for (const part of [name, ...labels.map((label) => `${label}="`), ...values])
        expect(own, alert).toContain(part);
    }
  }
  expect(captured(read("docs/operating/monitoring.md"), /^\| `(worthit_\w+)`/gm).sort()).toEqual(
    captured(text, /^# TYPE (worthit_\w+)/gm).sort(),
  );
});

/** The codes in the source: given to `alertOf` or `step.alert`, or written beside an "alert.raised". */
function alertCodes() {
  const sources = ["apps", "packages"]
    .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}/src`))
    .flatMap((src) => readdirSync(src, { recursive: true }).map((file) => `${src}/${file}`))
    .filter((file) => file.endsWith(".ts"))
    .map(read);
  return sources.flatMap((source) => [
    ...captured(source, /(?<!function )\balertOf\(\s*("\w+"|\w+)/g).flatMap((given) => {
      // A constant, or a field that is typed as a union of codes.
      const declared = new RegExp(`\\b${given}(?: =|:) ("\\w+"(?: \\| "\\w+")*);`).exec(source)?.[1];
      const codes = captured(declared ?? given, /"(\w+)"/g);
      expect(codes, `the codes of alertOf(${given}, …)`).not.toEqual([]);
      return codes;
    }),
    ...captured(source, /(?:\.alert\(.*|"alert\.raised", |\balert = |\bconst [A-Z_]+ = ){\s*code: "(\w+)"/g),
  ]);
}

test("the runbook has an entry for each rule and each of the product's own alerts, and no other", () => {
  expect(entries.toSorted()).toEqual([...rules.map(({ alert }) => alert), ...new Set(alertCodes())].sort());
  for (const { alert, annotations } of rules)
    expect(annotations.runbook).toBe(`docs/operating/monitoring.md#${alert.toLowerCase()}`);
});
