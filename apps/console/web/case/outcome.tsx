import type { ReactNode } from "react";
import type { Case } from "../../src/shapes/cases.ts";
import { useWrite } from "../api.ts";
import { LabelCorrection } from "../calibration/label-form.tsx";
import { useDesk } from "../context.ts";
import { Card, Trouble } from "../ui/parts.tsx";
import { TextForm } from "./comments.tsx";
import { Decided } from "./timeline.tsx";

/** What was decided of a case, and the words that left it. */
export function Outcome({ of: { steps, reply } }: { of: Case }): ReactNode {
  const { t, f } = useDesk();
  const decisions = steps.flatMap(({ decision }) => decision ?? []);
  const replies = steps.filter(({ kind, text }) => kind === "reply" && text);
  // The words with which a person closed a fault are in no step.
  const closing = replies.some(({ text }) => text === reply) ? null : reply;
  if (decisions.length + replies.length === 0 && !closing) return null;
  return (
    <Card title={t.outcome}>
      {decisions.map((decision) => {
        const { at, approved, proposal, text } = decision;
        return (
          <div key={at} className="stack">
            {approved && proposal?.amount && (
              <p className="big">{f.proposed(proposal.amount, proposal.currency)}</p>
            )}
            <Decided decision={decision} />
            {approved && text && !replies.some((sent) => sent.text === text) && (
              <Words title={t.approvedText} text={text} />
            )}
          </div>
        );
      })}
      {replies.map(({ name, startedAt, text, automatic }) => (
        <Words
          key={`${name} ${startedAt}`}
          title={`${automatic ? t.sentAutomatically : t.sentByPerson} · ${f.time(startedAt)}`}
          text={text ?? ""}
        />
      ))}
      {closing && <Words title={t.sentByPerson} text={closing} />}
    </Card>
  );
}

function Words({ title, text }: { title: string; text: string }): ReactNode {
  return (
    <div>
      <p className="muted">{title}</p>
      <blockquote className="words ours">{text}</blockquote>
    </div>
  );
}

/** What a person can do once a case has ended, if it went wrong. */
export function Remedies({ of }: { of: Case }): ReactNode {
  const { t, may } = useDesk();
  const { id, state, route, markedWrong, gates, labels } = of;
  const wrong = useWrite("cases/wrong");
  if (state !== "done") return null;
  const standing = labels.at(-1);
  return (
    <Card title={t.remediesTitle}>
      {markedWrong && <p className="notice warn">{t.markedWrong}</p>}
      {labels.length > 0 && <p className="muted">{t.labelledBy(labels.map(({ by }) => by))}</p>}
      {!may.approve && <p className="muted">{t.needsApprover}</p>}
      {may.approve && (
        <>
          {!markedWrong && (route === "template" || route === "model") && (
            <div className="buttons">
              <button
                type="button"
                className="danger"
                disabled={wrong.isPending}
                onClick={() => wrong.mutate({ id })}
              >
                {t.markWrong}
              </button>
            </div>
          )}
          <Trouble error={wrong.error} />
          {of.reply !== null && (
            <details>
              <summary>{t.writeToSubject}</summary>
              <div className="stack">
                <TextForm id={id} path="cases/follow-up" label={t.subjectReads} action={t.send} />
              </div>
            </details>
          )}
          {gates.length > 0 && (
            <details>
              <summary>{standing ? t.correctLabel : t.yourLabel}</summary>
              <LabelCorrection
                key={labels.length}
                id={id}
                questions={gates}
                standing={standing?.answers ?? {}}
              />
            </details>
          )}
        </>
      )}
    </Card>
  );
}
