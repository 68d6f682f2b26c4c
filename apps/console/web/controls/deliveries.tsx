import type { ReactNode } from "react";
import { useRead, useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, CaseLink, Empty, Loaded, Trouble } from "../ui/parts.tsx";

export function FailedDeliveries(): ReactNode {
  const { t, f, may, announce } = useDesk();
  const query = useRead("deliveries", {}, { refetchInterval: 5000 });
  const retry = useWrite<{ id?: string }, { retried: number }>("deliveries/retry", ({ retried }) =>
    announce(t.resending(retried)),
  );
  return (
    <Card title={t.deliveries}>
      <Trouble error={retry.error} />
      <Loaded query={query}>
        {(deliveries) =>
          deliveries.length === 0 ? (
            <Empty>{t.noDeliveries}</Empty>
          ) : (
            <fieldset className="stack" disabled={!may.administer || retry.isPending}>
              <ul className="rows">
                {deliveries.map(({ id, destination, type, caseId, attempts, error, createdAt }) => (
                  <li key={`${id} ${destination}`} className="spread">
                    <div>
                      <strong>{type}</strong> → {destination} {caseId && <CaseLink id={caseId} />}
                      <p className="muted words">
                        {[f.time(createdAt), t.attempts(attempts), error && f.say(error)]
                          .filter(Boolean)
                          .join(" · ")}
                      </p>
                    </div>
                    <button type="button" onClick={() => retry.mutate({ id })}>
                      {t.retry}
                    </button>
                  </li>
                ))}
              </ul>
              <div className="buttons">
                <button type="button" onClick={() => retry.mutate({})}>
                  {t.retryAll}
                </button>
              </div>
            </fieldset>
          )
        }
      </Loaded>
    </Card>
  );
}
