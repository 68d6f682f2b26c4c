import type { ReactNode } from "react";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { Card, Trouble } from "../ui/parts.tsx";
import { useKeptText, useMinutesOn, useSettled } from "./hooks.ts";

export function FaultForm({ id, fault, onDone }: { id: string; fault: string; onDone(): void }): ReactNode {
  const { t, may } = useDesk();
  const [text, setText] = useKeptText(`fault ${id}`, "");
  const minutes = useMinutesOn(`fault ${id}`);
  const settled = useSettled();
  const retry = useWrite("inbox/retry", onDone);
  const close = useWrite("inbox/close", onDone);
  return (
    <Card title={t.fault}>
      <p className="notice bad words">{fault}</p>
      <Trouble error={retry.error ?? close.error} />
      <fieldset className="stack" disabled={!may.approve || !settled || retry.isPending || close.isPending}>
        <p className="muted">{may.approve ? t.faultHelp : t.needsApprover}</p>
        <div className="buttons">
          <button type="button" className="primary" onClick={() => retry.mutate({ id })}>
            {t.retry}
          </button>
          <button type="button" onClick={() => retry.mutate({ id, restart: true })}>
            {t.restart}
          </button>
        </div>
        <label>
          {t.closingText}
          <textarea value={text} onChange={({ target }) => setText(target.value)} />
        </label>
        <div className="buttons">
          <button
            type="button"
            className="danger"
            onClick={() => close.mutate({ id, text: text.trim() || undefined, minutes: minutes() })}
          >
            {t.closeCase}
          </button>
        </div>
      </fieldset>
    </Card>
  );
}
