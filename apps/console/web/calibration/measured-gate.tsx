import type { ReactNode } from "react";
import type { Measurement } from "../../src/shapes/calibration.ts";
import { useDesk } from "../context.ts";
import { Table, Tag } from "../ui/parts.tsx";

type Performance = NonNullable<Measurement["proposed"]>;

/** One gate's verdict, and how it does at the thresholds that it had beside the proposed ones. */
export function MeasuredGate({ of }: { of: Measurement }): ReactNode {
  const { t, f } = useDesk();
  const { flow, gate, measure, target, rows, model, summary, advice, current, proposed } = of;
  const title = flow ? `${f.name(flow)}: ${f.name(gate)}` : gate;
  const figures: [string, (at: Performance) => string][] = [
    [t.coverage, ({ coverage }) => f.finePercent(coverage)],
    [t.measures[measure], ({ accuracy }) => (accuracy === null ? "–" : f.finePercent(accuracy))],
    [t.lowerBound, ({ bound }) => f.finePercent(bound)],
    [t.errors, ({ errors, trials }) => `${f.number(errors)} / ${f.number(trials)}`],
  ];
  const row = (name: string, figureOf: (at: Performance) => string | undefined): ReactNode => (
    <tr key={name}>
      <td>{name}</td>
      <td className="figure">{(current && figureOf(current)) ?? "–"}</td>
      <td className="figure">{(proposed && figureOf(proposed)) ?? "–"}</td>
    </tr>
  );
  return (
    <section className="card">
      <h3 className="words">
        {title} <Tag tone={proposed ? "good" : "warn"}>{proposed ? t.certified : t.notCertified}</Tag>
      </h3>
      <p className="muted words">
        {[t.measuredOn(f.finePercent(target), f.number(rows)), model].filter(Boolean).join(" · ")}
      </p>
      <p>{f.label(advice.meaning)}</p>
      <p className="reached">{f.label(advice.next)}</p>
      <details>
        <summary>{t.inFigures}</summary>
        <p className="words">{f.say(summary)}</p>
      </details>
      <Table label={title}>
        <thead>
          <tr>
            <td />
            <th className="figure">{t.whenMeasured}</th>
            <th className="figure">{t.proposed}</th>
          </tr>
        </thead>
        <tbody>
          {Object.keys({ ...current?.thresholds, ...proposed?.thresholds }).map((name) =>
            row(t.threshold(f.name(name)), ({ thresholds }) => {
              const value = thresholds[name];
              return value === undefined ? undefined : f.number(value);
            }),
          )}
          {figures.map(([name, figureOf]) => row(name, figureOf))}
        </tbody>
      </Table>
    </section>
  );
}
