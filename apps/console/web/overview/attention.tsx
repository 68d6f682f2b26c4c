import type { ReactNode } from "react";
import type { Overview } from "../../src/shapes/overview.ts";
import { useDesk } from "../context.ts";
import { spaced } from "../formats.ts";
import { CaseLink, Empty, Tag } from "../ui/parts.tsx";

export const providerLabel = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);

/** Unavailable providers, queues with no worker and alerts, each with what to do about it. */
export function Attention({ of: { providers, idleQueues, alerts } }: { of: Overview }): ReactNode {
  const { t, f } = useDesk();
  const closed = providers.flatMap(({ closedFor, ...provider }) =>
    closedFor ? { ...provider, closedFor } : [],
  );
  if (closed.length + idleQueues.length + alerts.length === 0) return <Empty>{t.allWell}</Empty>;
  const remedies = new Map(Object.entries(t.remedies));
  return (
    <ul className="rows">
      {closed.map(({ name, closedFor, message }) => (
        <li key={name}>
          <p className="words">
            <Tag tone="bad">{providerLabel(name)}</Tag> {t.closures[closedFor]}. {message}
          </p>
          <p className="muted">{t.reopening[closedFor]}</p>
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
            <Tag tone={code === "danger" ? "bad" : "warn"}>{spaced(code)}</Tag> {message}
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
