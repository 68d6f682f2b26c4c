import type { ReactNode } from "react";
import type { Case } from "../../src/shapes/cases.ts";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { useDraft } from "../ui/drafts.ts";
import { Trouble } from "../ui/parts.tsx";

export function Comments({ of: { id, comments } }: { of: Case }): ReactNode {
  const { t, f, may } = useDesk();
  if (!may.approve && comments.length === 0) return null;
  return (
    <section className="card comments">
      <h2>{t.comments}</h2>
      {comments.map(({ by, at, text }) => (
        <div key={`${at} ${by}`}>
          <p className="muted">
            {by} · {f.time(at)}
          </p>
          <p className="words">{text}</p>
        </div>
      ))}
      {may.approve && <TextForm id={id} path="cases/comment" label={t.commentHelp} action={t.addComment} />}
    </section>
  );
}

/** Sends a text about a case to a route, and keeps it until that has gone well. */
export function TextForm({
  id,
  path,
  label,
  action,
}: Record<"id" | "path" | "label" | "action", string>): ReactNode {
  const {
    fields: { text },
    edit,
    discard,
  } = useDraft([id, path], { text: "" });
  const write = useWrite(path, discard);
  return (
    <>
      <label>
        {label}
        <textarea
          value={text}
          readOnly={write.isPending}
          onChange={({ target }) => edit({ text: target.value })}
        />
      </label>
      <Trouble error={write.error} />
      <div className="buttons">
        <button
          type="button"
          disabled={!text.trim() || write.isPending}
          onClick={() => write.mutate({ id, text })}
        >
          {action}
        </button>
      </div>
    </>
  );
}
