import type { ReactNode } from "react";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { useDraft } from "../ui/drafts.ts";
import { Card, Trouble } from "../ui/parts.tsx";
import { useMinutesOn, useSettled } from "./hooks.ts";

interface FaultFormProps {
  id: string;
  fault: string;
  overtaken: boolean;
  onDone(): void;
}

export function FaultForm({ id, fault, overtaken, onDone }: FaultFormProps): ReactNode {
  const { t, f, may } = useDesk();
  const {
    fields: { text },
    edit,
    discard,
  } = useDraft([id, "(fault)"], { text: "" });
  const minutes = useMinutesOn(`fault ${id}`);
  const settled = useSettled();
  const retry = useWrite("inbox/retry", onDone);
  const close = useWrite("inbox/close", () => {
    discard();
    onDone();
  });
  const locked = !may.approve || !settled || overtaken || retry.isPending || close.isPending;
  return (
    <Card title={t.fault}>
      <p className="notice bad words">{f.say(fault)}</p>
      <Trouble error={retry.error ?? close.error} />
      <div className="stack">
        <p className="muted">{may.approve ? t.faultHelp : t.needsApprover}</p>
        <fieldset className="buttons" disabled={locked}>
          <button type="button" className="primary" onClick={() => retry.mutate({ id })}>
            {t.retry}
          </button>
          <button type="button" onClick={() => retry.mutate({ id, restart: true })}>
            {t.restart}
          </button>
        </fieldset>
        <label>
          {t.closingText}
          <span className="muted">{t.subjectReads}</span>
          <textarea value={text} onChange={({ target }) => edit({ text: target.value })} />
        </label>
        <fieldset className="buttons" disabled={locked}>
          <button
            type="button"
            className="danger"
            onClick={() => close.mutate({ id, text: text.trim() || undefined, minutes: minutes() })}
          >
            {t.closeCase}
          </button>
        </fieldset>
      </div>
    </Card>
  );
}
