import type { ReactNode } from "react";
import type { Overview } from "../../src/shapes/overview.ts";
import { useDesk } from "../context.ts";
import { CaseLink, Empty, Tag } from "../ui/parts.tsx";

export const providerLabel = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);

/** Unavailable providers, queues with no worker and alerts, each with what to do about it. */
export function Attention({
  of: { providers, idleQueues, pausedQueues, alerts, budgets },
}: {
  of: Overview;
}): ReactNode {
  const { t, f } = useDesk();
  const closed = providers.flatMap(({ closedFor, ...provider }) =>
    closedFor ? { ...provider, closedFor } : [],
  );
  const deferring = budgets.filter(({ deferring }) => deferring);
  if (pausedQueues && [closed, idleQueues, pausedQueues, deferring, alerts].flat().length === 0)
    return <Empty>{t.allWell}</Empty>;
  const remedies = new Map(Object.entries(t.remedies));
  return (
    <ul className="rows">
      {closed.map(({ name, closedFor, message }) => (
        <li key={name}>
          <p className="words">
            <Tag tone="bad">{providerLabel(name)}</Tag> {t.closures[closedFor]}. {f.say(message ?? "")}
          </p>
          <p className="muted">{t.reopening[closedFor]}</p>
        </li>
      ))}
      {pausedQueues === null && (
        <li>
          <Tag tone="bad">Redis</Tag> {t.redisAway}
        </li>
      )}
      {pausedQueues?.map((queue) => (
        <li key={queue}>
          <p>
            <Tag tone="bad">{queue}</Tag> {t.queuePaused}
          </p>
          <p className="muted">
            <a href={`/queues/queue/${queue}`}>{t.resumeInBoard}</a>
          </p>
        </li>
      ))}
      {deferring.map(({ budget, tenant, span }) => (
        <li key={`${budget} ${tenant} ${span}`}>
          <p>
            <Tag tone="bad">{tenant ?? t.budgetNames[budget]}</Tag> {t.budgetDefers}
          </p>
          <p className="muted">{tenant ? t.remedies.budget_100 : t.remedies.budget_80}</p>
        </li>
      ))}
      {idleQueues.map((queue) => (
        <li key={queue}>
          <p>
            <Tag tone="bad">{queue}</Tag> {t.noWorker}
          </p>
          <p className="muted">
            {t.startWorker} <code>worthit worker {queue}</code>
          </p>
        </li>
      ))}
      {[...alerts.entries()].map(([place, { code, message, caseId, at }]) => (
        <li key={place}>
          <p className="words">
            <Tag tone={code === "danger" ? "bad" : "warn"}>{f.name(code)}</Tag> {f.say(message)}
          </p>
          <p className="muted">
            {f.time(at)} · {remedies.get(code) ?? (caseId ? t.remedies.case : t.remedies.other)}{" "}
            {caseId && <CaseLink id={caseId} />}
          </p>
        </li>
      ))}
    </ul>
  );
}
