import { keepPreviousData } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { Overview } from "../../src/shapes/overview.ts";
import { useRead } from "../api.ts";
import { useDesk } from "../context.ts";
import { DayCosts } from "../ui/lazy-charts.tsx";
import { Bar, Card, CsvLink, Empty, Loaded, Tag } from "../ui/parts.tsx";
import { Attention } from "./attention.tsx";
import { Budgets } from "./budgets.tsx";
import { Night } from "./night.tsx";

const ROUTES = ["template", "model", "human", "none"] as const;

export function OverviewPage(): ReactNode {
  const { t, f } = useDesk();
  const [params, setParams] = useSearchParams();
  const { day, month, from, to } = Object.fromEntries(params);
  const query = useRead(
    "overview",
    { day, month, from, to },
    { refetchInterval: 10_000, placeholderData: keepPreviousData },
  );
  const range = { from: from ?? query.data?.report.from ?? "", to: to ?? query.data?.report.to ?? "" };
  return (
    <main className="page">
      <div className="spread">
        <h1>{t.pages.overview}</h1>
        <form
          className="inputs"
          onSubmit={(event) => {
            event.preventDefault();
            setParams(
              [...new FormData(event.currentTarget)].map(([name, value]): [string, string] => [
                name,
                String(value),
              ]),
            );
          }}
        >
          <label>
            {t.month}
            <input
              type="month"
              value={month ?? ""}
              onChange={({ target }) => setParams(target.value ? { month: target.value } : {})}
            />
          </label>
          {(["from", "to"] as const).map((end) => (
            <label key={end}>
              {t[end]}
              <input type="date" key={range[end]} name={end} required defaultValue={range[end]} />
            </label>
          ))}
          <button type="submit">{t.show}</button>
          <CsvLink path="ledger" query={range} />
        </form>
      </div>
      <Loaded query={query}>
        {(overview) => {
          const { report, previous, days, models, flows, budgets, night } = overview;
          const costs = (shares: Overview["models"]): Share[] =>
            shares.map(({ name, calls, costUsd }) => ({
              name: `${f.say(name)} (${f.number(calls)})`,
              size: Number(costUsd),
              figure: f.usd(costUsd),
            }));
          const routes = ROUTES.map((route) => ({ name: t.routes[route], size: report.routes[route] }));
          return (
            <>
              <Figures report={report} previous={previous} />
              {(report.held.givenBack > 0 || report.held.lot) && (
                <p className="notice plain">
                  {t.givenBack(f.number(report.held.replies), f.number(report.held.givenBack))}{" "}
                  {report.held.lot &&
                    t.heldShare(
                      f.percent(report.held.lot.share),
                      f.percent(report.held.lot.low),
                      f.percent(report.held.lot.high),
                    )}
                </p>
              )}
              <div className="columns even">
                <Card title={t.attention}>
                  <Attention of={overview} />
                </Card>
                <Card title={t.byDay}>
                  {days.some(({ costUsd }) => Number(costUsd) > 0) ? (
                    <DayCosts days={days} />
                  ) : (
                    <Empty>{t.noCalls}</Empty>
                  )}
                </Card>
              </div>
              <div className="columns even thirds">
                <Shares title={t.byModel} shares={costs(models)} empty={t.noCalls} />
                <Shares title={t.byFlow} shares={costs(flows)} empty={t.noCalls} />
                <Shares title={t.byRoute} shares={routes} empty={t.noRoutes} />
              </div>
              <div className="columns even">
                <Card title={t.budgets}>
                  <Budgets budgets={budgets} />
                </Card>
                <Card title={t.night}>
                  <Night night={night} />
                </Card>
              </div>
            </>
          );
        }}
      </Loaded>
    </main>
  );
}

function Figures({ report, previous }: Pick<Overview, "report" | "previous">): ReactNode {
  const { t, f, session } = useDesk();
  const money = (amount: string | number): string => f.money(amount, session.currency);
  const minutes = (count: string | number): string => `${f.rough(count)}\u00a0min`;
  const figures = [
    ["net", t.net, money, t.netHelp],
    [
      "cost",
      t.cost,
      money,
      t.costHelp(f.usd(report.costUsd), f.number(report.calls), f.number(report.cases)),
    ],
    ["savedMinutes", t.timeSaved, minutes, t.savedHelp(money(report.value))],
    ["operatorMinutes", t.timeSpent, minutes, t.spentHelp(minutes(report.measuredMinutes))],
    ["avoided", t.avoided, money, t.avoidedHelp],
  ] as const;
  const daysOf = ({ from, to }: Overview["report"]): string =>
    from === to ? f.day(from) : `${f.day(from)} – ${f.day(to)}`;
  return (
    <>
      <p className="muted">{t.beside(daysOf(report), daysOf(previous))}</p>
      <div className="figures">
        {figures.map(([field, title, written, help]) => {
          const source = report.basis[field];
          return (
            <Card key={field} title={title}>
              <p className="big">{written(report[field])}</p>
              <p>{t.before(written(previous[field]))}</p>
              <p className="muted words">{help}</p>
              <Tag tone={source === "measured" ? "good" : source === "simulated" ? "warn" : "plain"}>
                {t.bases[source]}
              </Tag>
            </Card>
          );
        })}
      </div>
    </>
  );
}

interface Share {
  name: string;
  size: number;
  /** The text beside the bar. Defaults to its size and percentage. */
  figure?: string;
}

function Shares({ title, shares, empty }: { title: string; shares: Share[]; empty: string }): ReactNode {
  const { f } = useDesk();
  const whole = shares.reduce((sum, { size }) => sum + size, 0);
  return (
    <Card title={title}>
      {whole === 0 ? (
        <Empty>{empty}</Empty>
      ) : (
        shares.map(({ name, size, figure }) => (
          <div key={name} className="share">
            <span>{name}</span>
            <span className="figure">{figure ?? `${f.number(size)} · ${f.percent(size / whole)}`}</span>
            <Bar share={size / whole} />
          </div>
        ))
      )}
    </Card>
  );
}
