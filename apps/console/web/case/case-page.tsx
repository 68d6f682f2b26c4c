import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { useRead, withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, CaseLink, Loaded, Value } from "../ui/parts.tsx";
import { CancelForm } from "./cancel-form.tsx";
import { Comments } from "./comments.tsx";
import { Evidence } from "./evidence.tsx";
import { Files } from "./files.tsx";
import { Outcome, Remedies } from "./outcome.tsx";
import { StateTag } from "./tags.tsx";
import { Timeline } from "./timeline.tsx";

export function CasePage(): ReactNode {
  const { t, f, session } = useDesk();
  const id = useSearchParams()[0].get("id") ?? "";
  const query = useRead(
    "case",
    { id },
    { refetchInterval: ({ state }) => state.data?.state !== "done" && 5000 },
  );
  return (
    <main className="page">
      <Loaded query={query}>
        {(found) => (
          <>
            <div className="spread">
              <div>
                <h1>
                  {found.id} <StateTag of={found} />
                </h1>
                <p className="muted">
                  {[
                    f.name(found.type),
                    found.tenant,
                    found.subject,
                    f.time(found.receivedAt),
                    `${t.cost} ${f.usd(found.costUsd)}`,
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                  {found.tag && (
                    <>
                      {" "}
                      · <Link href={withQuery("/cases", { tag: found.tag })}>{found.tag}</Link>
                    </>
                  )}
                  {found.job && !session.tenants && (
                    <>
                      {" "}
                      · <a href={`/queues/queue/${found.job.queue}/${found.job.id}`}>{t.itsJob}</a>
                    </>
                  )}
                  {found.parentId && (
                    <>
                      {" "}
                      · <CaseLink id={found.parentId}>{t.parent}</CaseLink>
                    </>
                  )}
                </p>
              </div>
              {found.state === "waiting" && (
                <Link className="button primary" href={withQuery("/", { id })}>
                  {t.openInInbox}
                </Link>
              )}
            </div>
            {found.fault && <p className="notice bad words">{f.say(found.fault)}</p>}
            <div className="columns">
              <div className="stack">
                <Outcome of={found} />
                <Remedies key={`remedies ${id}`} of={found} />
                <Files of={found} />
                <Evidence of={found} />
                <Comments key={id} of={found} />
                {Object.keys(found.result).length > 0 && (
                  <Card title={t.result}>
                    <Value value={found.result} />
                  </Card>
                )}
                {found.state !== "done" && <CancelForm target={{ id }} label={t.cancelCase} />}
              </div>
              <Card title={t.timeline}>
                <Timeline of={found} />
              </Card>
            </div>
          </>
        )}
      </Loaded>
    </main>
  );
}
