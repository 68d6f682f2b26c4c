import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TagProgress } from "../../src/shapes/cases.ts";
import { useRead, withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { Bar } from "../ui/parts.tsx";
import { CancelForm } from "./cancel-form.tsx";

/** The progress of one tag, or with none of the latest tags that still have open cases. */
export function Tags({ tag, tenant }: { tag?: string; tenant?: string }): ReactNode {
  const { data = [] } = useRead("progress", { tag, tenant }, { refetchInterval: 3000 });
  return data
    .filter(({ cases, states }) => (tag ? cases > 0 : states.done < cases))
    .map((one) => <Progress key={one.tag} of={one} tenant={tenant} />);
}

function Progress({
  of: { tag, cases, states, costUsd, expectedUsd },
  tenant,
}: {
  of: TagProgress;
  tenant?: string;
}): ReactNode {
  const { t, f } = useDesk();
  const isOpen = states.done < cases;
  const counts = Object.entries(t.states).flatMap(([state, name]) => {
    const count = new Map(Object.entries(states)).get(state);
    return count ? `${name}: ${f.number(count)}` : [];
  });
  return (
    <section className="card" aria-label={tag}>
      <div className="share">
        <Link className="words" href={withQuery("/cases", { tag })}>
          {tag}
        </Link>
        <span className="figure">
          {f.number(states.done)} / {f.number(cases)}
        </span>
        <Bar share={states.done / cases} />
        <p className="muted">
          {[
            ...counts,
            `${t.cost} ${f.usd(costUsd)}`,
            isOpen && expectedUsd && t.expectedInAll(f.usd(expectedUsd)),
          ]
            .filter(Boolean)
            .join(" · ")}
        </p>
      </div>
      {isOpen && <CancelForm target={{ tag, tenant }} label={t.cancelTag} />}
    </section>
  );
}
