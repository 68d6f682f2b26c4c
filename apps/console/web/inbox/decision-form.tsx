import { type ReactNode, useRef, useState } from "react";
import type { Decision, Proposal, Question } from "../../src/shapes/cases.ts";
import { hasStatus, useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, Trouble, Value } from "../ui/parts.tsx";
import { FormFields, typedFrom, valuesFrom } from "./form-fields.tsx";
import { useKeptText, useKeys, useMinutesOn, useSettled } from "./hooks.ts";

/** At most two decimals, so that neither "1,234" nor "1.234" can be taken for what was not meant. */
const TYPED_AMOUNT = /^-?\d{1,15}([.,]\d{1,2})?$/;

interface DecisionFormProps {
  id: string;
  question: Question;
  onDone(): void;
}

export function DecisionForm({ id, question, onDone }: DecisionFormProps): ReactNode {
  const { t, f, may, session, announce } = useDesk();
  const { step, shown, draft = "", proposal, form, values, approvers, approvedBy = [], role } = question;
  const key = JSON.stringify([id, step, shown]);
  const [text, setText] = useKeptText(`text ${key}`, draft);
  const [typedAmount, setTypedAmount] = useKeptText(`amount ${key}`, proposal?.amount ?? "");
  const [typed, setTyped] = useKeptText(`form ${key}`, JSON.stringify(form ? typedFrom(form, values) : {}));
  const [mistake, setMistake] = useState("");
  const editor = useRef<HTMLTextAreaElement>(null);
  const minutes = useMinutesOn(key);
  const settled = useSettled();
  const decision = useWrite<object, Decision>("inbox/decide", ({ approved, awaits }) => {
    announce(`${awaits ? t.awaitsApprovers(awaits) : approved ? t.approved : t.rejected}: ${question.title}`);
    onDone();
  });

  const repriced = typedAmount !== (proposal?.amount ?? "");
  const badAmount = repriced && !TYPED_AMOUNT.test(typedAmount.trim());
  const amount = typedAmount.trim().replace(",", ".");
  const locked = !may.approve || decision.isPending || decision.isSuccess;

  function decide(approved: boolean): void {
    if (locked || !settled) return;
    // With no text, an approval would release the very draft that the operator has just deleted.
    const wrong = approved && (badAmount ? t.badAmount : draft && !text.trim() && t.emptyDraft);
    setMistake(wrong || "");
    if (wrong) return;
    const edits = {
      text: text !== draft && text.trim() ? text : undefined,
      amount: approved && repriced ? amount : undefined,
      values: approved && form ? valuesFrom(form, JSON.parse(typed)) : undefined,
    };
    decision.mutate({ id, step, shown, approved, minutes: minutes(), ...edits });
  }
  useKeys({
    a: () => decide(true),
    "ctrl+Enter": () => decide(true),
    r: () => decide(false),
    e: () => editor.current?.focus(),
  });

  return (
    <>
      {proposal && <Proposed proposal={proposal} />}
      <Card title={t.yourDecision}>
        {role && <p className="muted">{t.needsRole(role)}</p>}
        {approvers !== undefined && approvers > 1 && (
          <p className="notice plain">{t.approvals(approvers, approvedBy)}</p>
        )}
        {form && (
          <fieldset className="stack" disabled={locked}>
            <FormFields
              form={form}
              typed={JSON.parse(typed)}
              onChange={(all) => setTyped(JSON.stringify(all))}
            />
          </fieldset>
        )}
        {proposal?.amount !== undefined && (
          <label>
            {t.amountIn(f.unit(proposal.currency ?? ""))}
            <input
              className="amount"
              value={typedAmount}
              readOnly={locked}
              aria-invalid={badAmount}
              onChange={({ target }) => setTypedAmount(target.value)}
            />
          </label>
        )}
        <label>
          {draft ? t.draft : t.yourText}
          <textarea
            ref={editor}
            value={text}
            readOnly={locked}
            onChange={({ target }) => setText(target.value)}
          />
        </label>
        {draft && text !== draft && <p className="muted">{t.editedHelp}</p>}
      </Card>
      <div className="card verdict">
        {mistake && (
          <p className="notice bad" role="alert">
            {mistake}
          </p>
        )}
        {hasStatus(decision.error, 409) ? (
          <p className="notice warn">{approvedBy.includes(session.name) ? t.youApproved : t.changed}</p>
        ) : (
          <Trouble error={decision.error} />
        )}
        {may.approve ? (
          <div className="buttons">
            <button
              type="button"
              className="primary"
              disabled={locked || !settled}
              onClick={() => decide(true)}
            >
              {t.approve} {amount && !badAmount && f.proposed(amount, proposal?.currency)}
            </button>
            <button
              type="button"
              className="danger"
              disabled={locked || !settled}
              onClick={() => decide(false)}
            >
              {t.reject}
            </button>
          </div>
        ) : (
          <p className="muted">{t.needsApprover}</p>
        )}
        {may.approve && (
          <p className="keys desk">
            {Object.entries({ A: t.approve, R: t.reject, E: t.edit, "Ctrl Enter": t.approveEdit }).map(
              ([keys, does]) => (
                <span key={keys}>
                  <kbd>{keys}</kbd> {does}
                </span>
              ),
            )}
          </p>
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
