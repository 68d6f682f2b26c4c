import Big from "big.js";
import { type ReactNode, useRef, useState } from "react";
import type { Case, Decision, Proposal, Question } from "../../src/shapes/cases.ts";
import { hasStatus, useWrite } from "../api.ts";
import { useDesk, useExplanations } from "../context.ts";
import { hasDraft, useDraft } from "../ui/drafts.ts";
import { useKeys } from "../ui/keys.ts";
import { Card, Shortcuts, Trouble, Value } from "../ui/parts.tsx";
import { FormFields, typedFrom, valuesFrom } from "./form-fields.tsx";
import { useMinutesOn, useSettled } from "./hooks.ts";

/** At most two decimals, so that neither "1,234" nor "1.234" can be taken for what was not meant. */
const TYPED_AMOUNT = /^-?\d{1,15}([.,]\d{1,2})?$/;

interface DecisionFormProps {
  of: Pick<Case, "id" | "type">;
  question: Question;
  /** The question no longer waits. The form stays, so that the operator keeps their text and their cursor. */
  overtaken: boolean;
  onDone(): void;
}

export function DecisionForm({
  of: { id, type },
  question,
  overtaken,
  onDone,
}: DecisionFormProps): ReactNode {
  const { t, f, may, session, announce } = useDesk();
  const explain = useExplanations(type);
  const { step, shown, draft = "", proposal, form, values, approvers, approvedBy = [], role } = question;
  const proposed = {
    text: draft,
    amount: f.forTyping(proposal?.amount ?? ""),
    form: JSON.stringify(form ? typedFrom(form, values) : {}),
  };
  const { fields, edit, discard } = useDraft([id, step], proposed);
  const [seen, setSeen] = useState(shown);
  const [mistake, setMistake] = useState("");
  const [isRejecting, setRejecting] = useState(false);
  const editor = useRef<HTMLTextAreaElement>(null);
  const minutes = useMinutesOn(JSON.stringify([id, step]));
  const settled = useSettled();
  const decision = useWrite<object, Decision>("inbox/decide", ({ approved, awaits }) => {
    announce(`${awaits ? t.awaitsApprovers(awaits) : approved ? t.approved : t.rejected}: ${question.title}`);
    discard();
    onDone();
  });

  const ownText = fields.text !== draft && fields.text.trim() ? fields.text : undefined;
  const repriced = fields.amount !== proposed.amount;
  const badAmount = repriced && !TYPED_AMOUNT.test(fields.amount.trim());
  const amount = fields.amount.trim().replace(",", ".");
  const { originalAmount = proposal?.amount ?? "0" } = question;
  const raised = amount !== "" && !badAmount && new Big(amount).abs().gt(new Big(originalAmount).abs());
  const locked = !may.approve || decision.isPending || decision.isSuccess;
  const ready = settled && !locked && !overtaken && seen === shown;
  const send = (verdict: object): void =>
    decision.mutate({ id, step, shown, minutes: minutes(), ...verdict });

  function approve(): void {
    if (!ready || (isRejecting && ownText)) return;
    // With no text, an approval would release the very draft that the operator has just deleted.
    const wrong = badAmount ? t.badAmount : draft && !fields.text.trim() ? t.emptyDraft : "";
    setMistake(wrong);
    if (wrong) return;
    send({
      approved: true,
      text: ownText,
      amount: repriced ? amount : undefined,
      values: form && valuesFrom(form, JSON.parse(fields.form)),
    });
  }
  function reject(): void {
    if (!ready) return;
    if (ownText) setRejecting(true);
    else send({ approved: false });
  }
  useKeys(
    {
      a: approve,
      r: reject,
      e: () => editor.current?.focus(),
      "ctrl+Enter": () =>
        document.activeElement?.matches(":is(input, textarea, select):not(.decision *)") || approve(),
    },
    ["a", "r"],
  );

  return (
    <>
      {proposal && <Proposed proposal={proposal} />}
      <section className="card decision">
        <h2>{t.yourDecision}</h2>
        {role && <p className="muted">{t.needsRole(role)}</p>}
        {approvers !== undefined && approvers > 1 && (
          <p className="notice plain">{t.approvals(approvers, approvedBy)}</p>
        )}
        {form && (
          <fieldset className="stack" disabled={locked}>
            <FormFields
              form={form}
              typed={JSON.parse(fields.form)}
              onChange={(all) => edit({ form: JSON.stringify(all) })}
            />
          </fieldset>
        )}
        {proposal?.amount !== undefined && (
          <div className="inputs">
            <label>
              {t.amountIn(proposal.currency ?? "")}
              <input
                className="amount"
                value={fields.amount}
                readOnly={locked}
                aria-invalid={badAmount}
                onChange={({ target }) => edit({ amount: target.value })}
              />
            </label>
            {raised && (
              <p className="notice warn" role="alert">
                {t.aboveProposed(f.proposed(originalAmount, proposal.currency))}
              </p>
            )}
          </div>
        )}
        <label>
          {draft ? t.draft : t.yourText}
          <span className="muted">{explain.text ? f.label(explain.text) : t.whoReads}</span>
          <textarea
            ref={editor}
            value={fields.text}
            readOnly={locked}
            onChange={({ target }) => edit({ text: target.value })}
          />
        </label>
        {!ownText && (
          <p className="muted">
            {[draft && t.draftOnlyIfApproved, explain.noText && f.label(explain.noText)]
              .filter(Boolean)
              .join(" ")}
          </p>
        )}
        {hasDraft(session.name, [id, step]) && !locked && (
          <div className="buttons">
            <button type="button" onClick={discard}>
              {t.discardEdits}
            </button>
          </div>
        )}
      </section>
      <div className="card verdict">
        {mistake && (
          <p className="notice bad" role="alert">
            {mistake}
          </p>
        )}
        {seen !== shown && !overtaken && (
          <div className="notice warn" role="alert">
            <p>{t.changedMeanwhile}</p>
            <button type="button" onClick={() => setSeen(shown)}>
              {t.seenIt}
            </button>
          </div>
        )}
        {hasStatus(decision.error, 409) ? (
          <p className="notice warn">{approvedBy.includes(session.name) ? t.youApproved : t.changed}</p>
        ) : (
          <Trouble error={decision.error} />
        )}
        {!may.approve ? (
          <p className="muted">{t.needsApprover}</p>
        ) : isRejecting && ownText ? (
          <fieldset className="stack" disabled={!ready}>
            <p role="alert">
              {t.rejectHow} {explain.noText && f.label(explain.noText)}
            </p>
            <div className="buttons">
              <button type="button" onClick={() => setRejecting(false)}>
                {t.goBack}
              </button>
              <button type="button" className="danger" onClick={() => send({ approved: false })}>
                {t.rejectWithout}
              </button>
              <button
                type="button"
                className="danger"
                onClick={() => send({ approved: false, text: ownText })}
              >
                {t.rejectWith}
              </button>
            </div>
          </fieldset>
        ) : (
          <fieldset className="buttons" disabled={!ready}>
            <button type="button" className="primary" onClick={approve}>
              {t.approve} {amount && !badAmount && f.proposed(amount, proposal?.currency)}
            </button>
            <button type="button" className="danger" onClick={reject}>
              {t.reject}
            </button>
          </fieldset>
        )}
        {may.approve && (
          <Shortcuts keys={{ A: t.approve, R: t.reject, E: t.edit, "Ctrl Enter": t.approveEdit }} />
        )}
      </div>
    </>
  );
}

function Proposed({ proposal: { amount, currency, ...rules } }: { proposal: Proposal }): ReactNode {
  const { t, f } = useDesk();
  return (
    <Card title={t.proposal}>
      {amount !== undefined && <p className="big">{f.proposed(amount, currency)}</p>}
      <Value value={rules} />
    </Card>
  );
}
