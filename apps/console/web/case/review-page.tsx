import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import type { CaseSummary } from "../../src/shapes/cases.ts";
import { useRead, useWrite, withQuery } from "../api.ts";
import { SampledCases } from "../calibration/sample.tsx";
import { useDesk } from "../context.ts";
import { CaseLink, Loaded, Trouble } from "../ui/parts.tsx";
import { CaseList } from "./case-list.tsx";

/** The two lists are never shown together: a flagged reply would give away what was decided of a sampled case. */
export function ReviewPage(): ReactNode {
  const { t } = useDesk();
  const [search, setSearch] = useSearchParams();
  const labelling = search.get("show") === "sample";
  const sample = useRead("labels", {}, { refetchInterval: 30_000 });
  return (
    <main className="page narrow">
      <div className="buttons">
        <button type="button" aria-pressed={!labelling} onClick={() => setSearch({})}>
          {t.flagged}
        </button>
        <button type="button" aria-pressed={labelling} onClick={() => setSearch({ show: "sample" })}>
          {t.toLabel}
          {sample.data && ` (${sample.data.cases.length}${sample.data.more ? "+" : ""})`}
        </button>
      </div>
      <div>
        <h1>{labelling ? t.sampledCases : t.flaggedReplies}</h1>
        <p className="muted">{labelling ? t.sampledHelp : t.flaggedHelp}</p>
      </div>
      {labelling ? (
        <Loaded query={sample}>{(data) => <SampledCases of={data} />}</Loaded>
      ) : (
        <CaseList search={{ review: "unread", limit: "10" }} empty={t.noFlagged} refetchInterval={30_000}>
          {(cases) => cases.map((one) => <FlaggedReply key={one.id} of={one} />)}
        </CaseList>
      )}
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
          <Link className="button" href={withQuery("/case", { id })}>
            {t.itIsWrong}
          </Link>
        </div>
      )}
    </article>
  );
}
