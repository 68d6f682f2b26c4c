import type { ReactNode } from "react";
import type { Overview } from "../../src/shapes/overview.ts";
import { useDesk } from "../context.ts";
import { Facts } from "../ui/parts.tsx";

export function Night({
  night: { startsAt, running, stuck, waiting, left, last },
}: Pick<Overview, "night">): ReactNode {
  const { t, f } = useDesk();
  return (
    <>
      {running && (
        <p className={`notice ${stuck ? "bad" : "good"}`}>{stuck ? f.say(stuck) : t.nightRunning}</p>
      )}
      <h3>{t.waitsForNight(startsAt)}</h3>
      {waiting.length > 0 ? (
        <Facts facts={waiting.map(({ reason, cases }) => [t.deferrals[reason], f.number(cases)])} />
      ) : (
        <p className="muted">{t.nothingDeferred}</p>
      )}
      {left.map(({ steps, why }) => (
        <p key={why} className="notice warn words">
          {t.leftByNight(f.number(steps))} {f.say(why)}
        </p>
      ))}
      <h3>{t.lastNight}</h3>
      {last ? (
        <Facts
          facts={[
            [t.began, f.time(last.openedAt)],
            [t.ended, last.finishedAt ? f.time(last.finishedAt) : "–"],
            [t.cost, f.usd(last.costUsd)],
            [t.batchedSteps, f.number(last.steps)],
            [t.batches, f.number(last.batches)],
            [t.failedBatches, f.number(last.failedBatches)],
          ]}
        />
      ) : (
        <p className="muted">{t.noNight}</p>
      )}
      {Object.entries(last?.givenUp ?? {}).map(([reason, steps]) => (
        <p key={reason} className="notice warn">
          {t.givenUp(f.number(steps), new Map(Object.entries(t.whyGivenUp)).get(reason) ?? reason)}
        </p>
      ))}
    </>
  );
}
