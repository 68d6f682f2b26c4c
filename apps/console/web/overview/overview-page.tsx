import { keepPreviousData } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Basis, Overview } from "../../src/shapes/overview.ts";
import { useRead } from "../api.ts";
import { useDesk } from "../context.ts";
import { DayCosts } from "../ui/lazy-charts.tsx";
import { Bar, Card, Empty, Loaded, Tag } from "../ui/parts.tsx";
import { Attention } from "./attention.tsx";
import { Budgets } from "./budgets.tsx";
import { Night } from "./night.tsx";

const ROUTES = ["template", "model", "human", "none"] as const;

export function OverviewPage(): ReactNode {
  const { t, f } = useDesk();
  const [day, setDay] = useState("");
  const query = useRead("overview", { day }, { refetchInterval: 10_000, placeholderData: keepPreviousData });
  return (
    <main className="page">
      <div className="spread">
        <h1>{t.pages.overview}</h1>
        <input
          type="date"
          aria-label={t.day}
          value={day || (query.data?.report.day ?? "")}
          onChange={({ target }) => setDay(target.value)}
        />
      </div>
      <Loaded query={query}>
        {(overview) => {
          const { report, days, models, flows, budgets, night } = overview;
          const costs = (shares: Overview["models"]): Share[] =>
            shares.map(({ name, calls, costUsd }) => ({
              name: `${name} (${f.number(calls)})`,
              size: Number(costUsd),
              figure: f.usd(costUsd),
            }));
          const routes = ROUTES.map((route) => ({ name: t.routes[route], size: report.routes[route] }));
          return (
            <>
              <Figures report={report} />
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

function Figures({ report }: Pick<Overview, "report">): ReactNode {
  const { t, f, session } = useDesk();
  const { basis } = report;
  const money = (amount: string): string => f.money(amount, session.currency);
  const minutes = (count: number): string => `${f.rough(count)}\u00a0min`;
  const figures: [string, string, string, Basis][] = [
    [t.net, money(report.net), t.netHelp, basis.net],
    [
      t.cost,
      money(report.cost),
      t.costHelp(f.usd(report.costUsd), f.number(report.calls), f.number(report.cases)),
      basis.cost,
    ],
    [t.timeSaved, minutes(report.savedMinutes), t.savedHelp(money(report.value)), basis.savedMinutes],
    [
      t.timeSpent,
      minutes(report.operatorMinutes),
      t.spentHelp(minutes(report.measuredMinutes)),
      basis.operatorMinutes,
    ],
    [t.avoided, money(report.avoided), t.avoidedHelp, basis.avoided],
  ];
  return (
    <div className="figures">
      {figures.map(([title, figure, help, source]) => (
        <Card key={title} title={title}>
          <p className="big">{figure}</p>
          <p className="muted words">{help}</p>
          <Tag tone={source === "measured" ? "good" : source === "simulated" ? "warn" : "plain"}>
            {t.bases[source]}
          </Tag>
        </Card>
      ))}
    </div>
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
