import type { ReactNode } from "react";
import type { CaseSummary } from "../../src/shapes/cases.ts";
import { useRead, useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { CaseLink, Loaded, Trouble } from "../ui/parts.tsx";
import { CaseList } from "./case-list.tsx";

export function ReviewPage(): ReactNode {
  const { t } = useDesk();
  return (
    <main className="page narrow">
      <div>
        <h1>{t.flaggedReplies}</h1>
        <p className="muted">{t.flaggedHelp}</p>
      </div>
      <CaseList search={{ review: "unread", limit: "10" }} empty={t.noFlagged} refetchInterval={30_000}>
        {(cases) => cases.map((one) => <FlaggedReply key={one.id} of={one} />)}
      </CaseList>
    </main>
  );
}

function FlaggedReply({ of: { id, subject, receivedAt, reply } }: { of: CaseSummary }): ReactNode {
  const { t, f, may } = useDesk();
  const query = useRead("case", { id });
  const review = useWrite<{ id: string }>("reviews");
  return (
    <article className="card">
      <p className="muted">
        <CaseLink id={id} /> · {[subject, f.time(receivedAt)].filter(Boolean).join(" · ")}
      </p>
      <Loaded query={query}>
        {({ exhibits }) => {
          const asked = exhibits.find((exhibit) => exhibit.kind === "text");
          return (
            asked && (
              <>
                <h2>{f.label(asked.title)}</h2>
                <blockquote className="words">{asked.text}</blockquote>
              </>
            )
          );
        }}
      </Loaded>
      <h2>{t.replySent}</h2>
      <blockquote className="words ours">{reply}</blockquote>
      <Trouble error={review.error} />
      {may.approve && (
        <div className="buttons">
          <button type="button" disabled={review.isPending} onClick={() => review.mutate({ id })}>
            {t.markRead}
          </button>
        </div>
      )}
    </article>
  );
}
