import { type ReactNode, useEffect, useState } from "react";
import type { Case, InboxItem } from "../../src/shapes/cases.ts";
import { useRead, useWrite } from "../api.ts";
import { Comments } from "../case/comments.tsx";
import { Evidence } from "../case/evidence.tsx";
import { Files } from "../case/files.tsx";
import { DANGER, UrgencyTag } from "../case/tags.tsx";
import { useDesk } from "../context.ts";
import { unsentTexts } from "../ui/drafts.ts";
import { Card, CaseLink, Loaded, Tag, Trouble } from "../ui/parts.tsx";
import { DecisionForm } from "./decision-form.tsx";
import { FaultForm } from "./fault-form.tsx";
import { usePresence } from "./hooks.ts";

interface ItemPaneProps {
  id: string;
  /** The item as the list has it now, if it does. */
  listed: InboxItem | undefined;
  onDone(): void;
}

export function ItemPane({ id, listed, onDone }: ItemPaneProps): ReactNode {
  const query = useRead("case", { id }, { gcTime: 0, refetchInterval: listed ? 15_000 : 3000 });
  usePresence(id);

  // A case can be large, so it is read again early only when the list, which is polled, disagrees with it.
  const { data, refetch } = query;
  const outdated =
    data && (data.question?.shown ?? data.fault) !== (listed?.question?.shown ?? listed?.fault ?? null);
  useEffect(() => {
    if (outdated) refetch();
  }, [outdated, refetch]);

  return (
    <Loaded query={query}>{(found) => <Item of={found} handling={listed ?? found} onDone={onDone} />}</Loaded>
  );
}

/** What the pane shows is changed only by the operator, never under their hand by a colleague or by the flow. */
function Item({ of: found, handling, onDone }: { of: Case; handling: InboxItem; onDone(): void }): ReactNode {
  const { t, f, session } = useDesk();
  const [opened, setOpened] = useState(found);
  const overtaken =
    opened.question?.step !== found.question?.step || Boolean(opened.fault) !== Boolean(found.fault);
  if (!overtaken && opened !== found) setOpened(found);
  const { id, question, fault } = overtaken ? opened : found;
  const brief = briefOf(overtaken ? opened : found);
  const others = handling.openBy.filter((name) => name !== session.name);
  const facts = [
    fault && `${f.name(found.type)} ${id}`,
    found.tenant,
    found.subject,
    found.tag,
    f.time(found.receivedAt),
    t.due(f.fromNow(found.deadline)),
    found.dueAt && t.timesOut(f.fromNow(found.dueAt)),
  ];
  return (
    <>
      <div>
        <h1 className="title">
          <UrgencyTag of={found} /> {question?.title ?? (fault ? t.couldNotGoOn : id)}
        </h1>
        <p className="muted">
          {facts.filter(Boolean).join(" · ")} · <CaseLink id={id}>{t.timeline}</CaseLink>{" "}
          {others.length > 0 && <Tag tone="warn">{t.alsoOpenBy(others.join(", "))}</Tag>}
        </p>
      </div>
      {overtaken || (!question && !fault) ? (
        <Overtaken
          of={found}
          step={fault ? "(fault)" : question?.step}
          onDone={onDone}
          onReopen={() => setOpened(found)}
        />
      ) : (
        <TakenRow of={handling} />
      )}
      <div className="columns">
        <div className="stack">
          <Files of={found} />
          <Evidence of={found} />
          <Comments of={found} />
        </div>
        <div className="stack">
          {unsentTexts(session.name, id, [question?.step, fault ? "(fault)" : undefined]).map((text) => (
            <Card key={text} title={t.unsent}>
              <blockquote className="words">{text}</blockquote>
            </Card>
          ))}
          {brief && (
            <Card title={t.brief}>
              <p className="words">{brief}</p>
            </Card>
          )}
          {question && (
            <DecisionForm
              key={question.step}
              of={found}
              question={question}
              overtaken={overtaken}
              onDone={onDone}
            />
          )}
          {fault && <FaultForm id={id} fault={fault} overtaken={overtaken} onDone={onDone} />}
        </div>
      </div>
    </>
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

interface OvertakenProps {
  of: Case;
  step: string | undefined;
  onDone(): void;
  onReopen(): void;
}

function Overtaken({ of: { steps, state }, step, onDone, onReopen }: OvertakenProps): ReactNode {
  const { t, f } = useDesk();
  const decision = steps.findLast(({ name, decision }) => decision && name === (step ?? name))?.decision;
  return (
    <div className="notice warn overtaken" role="alert">
      <p>
        {decision && !decision.timedOut
          ? t.overtaken(decision.approved, decision.by, f.time(decision.at))
          : t.noLongerWaiting}
      </p>
      <button type="button" onClick={state === "waiting" ? onReopen : onDone}>
        {state === "waiting" ? t.asksAgain : t.nextItem}
      </button>
    </div>
  );
}
