import { type ReactNode, useEffect } from "react";
import type { Case, InboxItem } from "../../src/shapes/cases.ts";
import { useRead, useWrite } from "../api.ts";
import { Evidence } from "../case/evidence.tsx";
import { Files } from "../case/files.tsx";
import { DANGER, UrgencyTag } from "../case/tags.tsx";
import { useDesk } from "../context.ts";
import { Card, CaseLink, Loaded, Trouble } from "../ui/parts.tsx";
import { DecisionForm } from "./decision-form.tsx";
import { FaultForm } from "./fault-form.tsx";

interface ItemPaneProps {
  id: string;
  /** The item as the list has it now, if it does. */
  listed: InboxItem | undefined;
  onDone(): void;
}

export function ItemPane({ id, listed, onDone }: ItemPaneProps): ReactNode {
  const { t, f } = useDesk();
  const query = useRead("case", { id }, { gcTime: 0 });
  // A case can be large, so it is read again only when the list, which is polled, disagrees with it.
  const { data, refetch } = query;
  const outdated =
    data && (data.question?.shown ?? data.fault) !== (listed?.question?.shown ?? listed?.fault ?? null);
  useEffect(() => {
    if (outdated) refetch();
  }, [outdated, refetch]);

  return (
    <Loaded query={query}>
      {(found) => {
        const { question, fault } = found;
        const brief = briefOf(found);
        return (
          <>
            <div>
              <h2 className="title">
                <UrgencyTag of={found} /> {question?.title ?? (fault ? t.couldNotGoOn : id)}
              </h2>
              <p className="muted">
                {[
                  fault && `${found.type} ${id}`,
                  found.tenant,
                  found.subject,
                  f.time(found.receivedAt),
                  t.due(f.fromNow(found.deadline)),
                  found.dueAt && t.timesOut(f.fromNow(found.dueAt)),
                ]
                  .filter(Boolean)
                  .join(" · ")}{" "}
                · <CaseLink id={id}>{t.timeline}</CaseLink>
              </p>
            </div>
            {!question && !fault && <Overtaken of={found} onDone={onDone} />}
            {listed && <TakenRow of={listed} />}
            <div className="columns">
              <div className="stack">
                <Files of={found} />
                <Evidence of={found} />
              </div>
              <div className="stack">
                {brief && (
                  <Card title={t.brief}>
                    <p className="words">{brief}</p>
                  </Card>
                )}
                {question && (
                  <DecisionForm key={question.shown} id={id} question={question} onDone={onDone} />
                )}
                {fault && <FaultForm id={id} fault={fault} onDone={onDone} />}
              </div>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

/** A brief may repeat the findings, for those who read it in a terminal. Here they stand beside it. */
function briefOf({ question, findings }: Case): string {
  const lines = question?.brief?.split("\n") ?? [];
  return lines
    .filter((line) => !findings.some(({ message }) => message === line))
    .join("\n")
    .trim();
}

function TakenRow({ of: { id, urgency, takenBy } }: { of: InboxItem }): ReactNode {
  const { t, may } = useDesk();
  const take = useWrite("inbox/take");
  if (takenBy) return <p className="notice good">{t.takenBy(takenBy)}</p>;
  if (urgency < DANGER) return null;
  return (
    <>
      <div className="notice bad">
        <p>{t.untaken}</p>
        {may.approve && (
          <button type="button" disabled={take.isPending} onClick={() => take.mutate({ id })}>
            {t.take}
          </button>
        )}
      </div>
      <Trouble error={take.error} />
    </>
  );
}

function Overtaken({ of: { steps }, onDone }: { of: Case; onDone(): void }): ReactNode {
  const { t, f } = useDesk();
  const decision = steps.findLast((step) => step.decision)?.decision;
  return (
    <div className="notice warn" role="alert">
      <p>
        {decision && !decision.timedOut
          ? t.overtaken(decision.approved, decision.by, f.time(decision.at))
          : t.noLongerWaiting}
      </p>
      <button type="button" onClick={onDone}>
        {t.nextItem}
      </button>
    </div>
  );
}
