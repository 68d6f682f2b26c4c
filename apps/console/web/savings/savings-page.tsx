import type { ReactNode } from "react";
import type { Savings, StepSaving } from "../../src/shapes/savings.ts";
import { useRead } from "../api.ts";
import { useDesk } from "../context.ts";
import { Thresholds } from "../ui/lazy-charts.tsx";
import { Bar, Card, Empty, Facts, Loaded, Tag } from "../ui/parts.tsx";

export function SavingsPage(): ReactNode {
  const { t, f } = useDesk();
  const query = useRead("savings", {}, { refetchInterval: 30_000 });
  return (
    <main className="page">
      <div>
        <h1>{t.pages.savings}</h1>
        <p className="muted">{t.notTruth}</p>
      </div>
      <Loaded query={query}>
        {({ steps, batches, caching, basis }) => (
          <>
            {steps.length === 0 && <Empty>{t.noCascades}</Empty>}
            {steps.map((step) => (
              <Saving key={`${step.kind} ${step.flow}/${step.step}`} of={step} basis={basis} />
            ))}
            <div className="columns even">
              {(
                [
                  [t.batchesSaved, batches, basis.batches],
                  [t.cachingSaved, caching, basis.caching],
                ] as const
              ).map(([title, { calls, savedUsd }, source]) => (
                <Card key={title} title={title}>
                  <p className="big">{f.usd(savedUsd)}</p>
                  <p className="muted">
                    {t.onCalls(f.number(calls))} · {t.bases[source]}
                  </p>
                </Card>
              ))}
            </div>
          </>
        )}
      </Loaded>
    </main>
  );
}

function Saving({ of, basis }: { of: StepSaving; basis: Savings["basis"] }): ReactNode {
  const { t, f } = useDesk();
  const { flow, step, state, cheapModel, strongModel, costUsd, strongAloneUsd } = of;
  const most = Math.max(Number(costUsd), Number(strongAloneUsd));
  const bars = [
    [t.itCost, costUsd, basis.costUsd, "good"],
    [t.strongAlone(strongModel), strongAloneUsd, basis.strongAloneUsd, "plain"],
  ] as const;
  return (
    <Card title={`${flow}/${step}`}>
      <p className={`notice words ${state === "in_force" ? "good" : "warn"}`}>
        {state === "in_force"
          ? t.guarantee(f.finePercent(of.agreement), strongModel, f.percent(of.confidence), of.judged)
          : t.cascadeStates[state]}
      </p>
      <div className="columns even">
        <div className="stack">
          {bars.map(([label, usd, source, tone]) => (
            <div key={label} className="share">
              <span className="words">
                {label} <Tag>{t.bases[source]}</Tag>
              </span>
              <span className="figure">{f.usd(usd)}</span>
              <Bar share={Number(usd) / most} tone={tone} />
            </div>
          ))}
          <Facts
            facts={[
              [t.answeredBy(cheapModel), `${f.number(of.cheapAnswers)} / ${f.number(of.cases)}`],
              [t.samplesDiffering, `${f.number(of.losses)} / ${f.number(of.samples)}`],
              [t.auditsCost, f.usd(of.auditUsd)],
            ]}
          />
          {of.endedBecause && (
            <p className="muted words">
              {t.takenBack} {f.say(of.endedBecause)}
            </p>
          )}
        </div>
        {of.kind === "classify" && (
          <div className="stack">
            <h3>
              {t.thresholdOverTime}
              {of.threshold !== null && `: ${f.number(of.threshold)}`}
            </h3>
            <Thresholds of={of} />
          </div>
        )}
      </div>
    </Card>
  );
}
