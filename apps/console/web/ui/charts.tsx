import type { ReactNode } from "react";
import {
  Bar,
  BarChart,
  CartesianGrid,
  Line,
  LineChart,
  ReferenceArea,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { Exhibit } from "../../src/shapes/cases.ts";
import type { Overview } from "../../src/shapes/overview.ts";
import type { StepSaving } from "../../src/shapes/savings.ts";
import { useDesk } from "../context.ts";

const COLOURS = ["var(--first)", "var(--second)", "var(--muted)"];
const AXIS = { tick: { fill: "var(--muted)", fontSize: 12 }, tickLine: false, axisLine: false };
const TIP = {
  isAnimationActive: false,
  contentStyle: { background: "var(--card)", border: "1px solid var(--line)", borderRadius: 8 },
  itemStyle: { color: "var(--ink)", padding: 0 },
};
const FRAME = { responsive: true, className: "chart", margin: { top: 8, right: 8, bottom: 0, left: 0 } };
const DAY_MS = 86_400_000;

export function Curves({ series }: { series: Extract<Exhibit, { kind: "series" }> }): ReactNode {
  const { f } = useDesk();
  const { title, unit, start, stepMs, lines, marks } = series;
  const count = Math.max(0, ...lines.map(({ values }) => values.length));
  const points = Array.from({ length: count }, (_, index) => ({
    ...lines.map(({ values }) => values[index]),
    at: Date.parse(start) + index * stepMs,
  }));
  const [fromMs, toMs] = [Date.parse(start), Date.parse(start) + (count - 1) * stepMs];
  return (
    <>
      <LineChart {...FRAME} data={points} aria-label={f.label(title)}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="at"
          type="number"
          domain={[fromMs, toMs]}
          minTickGap={32}
          tickFormatter={toMs - fromMs > 4 * DAY_MS ? f.axisDay : f.axisTime}
        />
        <YAxis {...AXIS} width="auto" tickFormatter={(value) => `${f.number(value)}\u00a0${unit}`} />
        <Tooltip
          {...TIP}
          labelFormatter={(at) => f.time(Number(at))}
          formatter={(value) => `${f.number(Number(value))} ${unit}`}
        />
        {marks.map(({ label, from, to }) => (
          <ReferenceArea
            key={`${f.label(label)} ${from}`}
            x1={Math.max(Date.parse(from), fromMs)}
            x2={Math.min(Date.parse(to), toMs)}
            fill="var(--bad)"
            fillOpacity={0.13}
          />
        ))}
        {lines.map(({ label }, index) => (
          <Line
            key={f.label(label)}
            dataKey={`${index}`}
            name={f.label(label)}
            stroke={COLOURS[index % COLOURS.length]}
            strokeWidth={index === 0 ? 2 : 1}
            dot={false}
            isAnimationActive={false}
          />
        ))}
      </LineChart>
      <ul className="legend">
        {lines.map(({ label }, index) => (
          <li key={f.label(label)}>
            <i className="swatch" style={{ background: COLOURS[index % COLOURS.length] }} />
            {f.label(label)}
          </li>
        ))}
        {marks.map(({ label, from, to }) => (
          <li key={`${f.label(label)} ${from}`}>
            <i className="swatch marked" />
            {f.label(label)}: {f.time(from)} – {f.time(to)}
          </li>
        ))}
      </ul>
    </>
  );
}

export function DayCosts({ days }: Pick<Overview, "days">): ReactNode {
  const { t, f } = useDesk();
  return (
    <BarChart
      {...FRAME}
      data={days.map(({ day, costUsd }) => ({ day, usd: Number(costUsd) }))}
      aria-label={t.byDay}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis {...AXIS} dataKey="day" minTickGap={16} tickFormatter={f.day} />
      <YAxis {...AXIS} width="auto" tickFormatter={(usd) => `$${f.number(usd)}`} />
      <Tooltip
        {...TIP}
        cursor={{ fill: "var(--sunken)" }}
        labelFormatter={(day) => f.day(String(day))}
        formatter={(usd) => f.usd(Number(usd))}
      />
      <Bar dataKey="usd" name={t.cost} fill="var(--good)" radius={[4, 4, 0, 0]} isAnimationActive={false} />
    </BarChart>
  );
}

/** A cascade's threshold as its cases went by. There is no line while it had none. */
export function Thresholds({ of: { history, cases } }: { of: StepSaving }): ReactNode {
  const { t, f } = useDesk();
  // Each threshold holds until the next point, where the line must reach even if it then ends.
  const points = history.flatMap((point, index) => [
    point,
    { ...point, cases: history[index + 1]?.cases ?? cases },
  ]);
  return (
    <LineChart {...FRAME} data={points} aria-label={t.thresholdOverTime}>
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis {...AXIS} dataKey="cases" type="number" domain={[0, cases]} tickFormatter={f.number} />
      <YAxis {...AXIS} width="auto" domain={[0, 1]} tickFormatter={f.number} />
      <Tooltip
        {...TIP}
        labelFormatter={(nth) => `${t.case} ${f.number(Number(nth))}`}
        formatter={(value) => f.number(Number(value))}
      />
      <Line
        dataKey="threshold"
        name={t.thresholdOverTime}
        stroke={COLOURS[0]}
        strokeWidth={2}
        dot={false}
        isAnimationActive={false}
      />
    </LineChart>
  );
}
