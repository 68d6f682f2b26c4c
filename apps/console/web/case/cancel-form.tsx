import type { ReactNode } from "react";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { Trouble } from "../ui/parts.tsx";

/** Folded away, since it cannot be undone. */
export function CancelForm({
  target,
  label,
}: {
  target: { id: string } | { tag: string; tenant?: string };
  label: string;
}): ReactNode {
  const { t, may, announce } = useDesk();
  const cancel = useWrite<object, { cancelled: number }>("cases/cancel", ({ cancelled }) =>
    announce(t.cancelledCases(cancelled)),
  );
  if (!may.approve) return null;
  return (
    <details>
      <summary>{label}</summary>
      <form
        className="inputs"
        onSubmit={(event) => {
          event.preventDefault();
          cancel.mutate({ ...target, reason: new FormData(event.currentTarget).get("reason") || undefined });
        }}
      >
        <label className="wide">
          {t.cancelReason}
          <input name="reason" maxLength={2000} />
        </label>
        <button type="submit" className="danger" disabled={cancel.isPending}>
          {t.cancelForGood}
        </button>
      </form>
      <Trouble error={cancel.error} />
    </details>
  );
}
