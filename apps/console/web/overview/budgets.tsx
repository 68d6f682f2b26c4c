import type { ReactNode } from "react";
import type { Budget } from "../../src/shapes/overview.ts";
import { useDesk } from "../context.ts";
import { Bar, Tag } from "../ui/parts.tsx";

export function Budgets({ budgets }: { budgets: Budget[] }): ReactNode {
  const shown = budgets.filter(
    ({ budget, limitUsd }) => limitUsd !== null || budget === "total" || budget === "tenant",
  );
  return shown.map((one) => <BudgetLine key={`${one.budget} ${one.tenant} ${one.span}`} of={one} />);
}

function BudgetLine({
  of: { budget, tenant, span, limitUsd, raisedUsd, spentUsd, heldUsd, leftUsd, deferring },
}: {
  of: Budget;
}): ReactNode {
  const { t, f } = useDesk();
  const shareOf = (usd: string | null): number => Number(usd) / Number(limitUsd);
  const used = Number(limitUsd) > 0 ? 1 - shareOf(leftUsd) : 1;
  const figures = [
    spentUsd && `${t.spent} ${f.usd(spentUsd)}`,
    heldUsd && `${t.held} ${f.usd(heldUsd)}`,
    leftUsd && `${t.left} ${f.usd(leftUsd)}`,
    Number(raisedUsd) > 0 && t.raisedBy(f.usd(raisedUsd)),
  ].filter(Boolean);
  return (
    <div className="share">
      <span>
        <strong>{tenant ?? t.budgetNames[budget]}</strong>, {t.spans[span]}{" "}
        {deferring && <Tag tone="bad">{t.deferring}</Tag>}
      </span>
      <span className="figure">{limitUsd === null ? t.noLimit : f.usd(limitUsd)}</span>
      {leftUsd !== null && (
        <Bar
          share={shareOf(spentUsd)}
          held={shareOf(heldUsd)}
          tone={deferring || used >= 0.8 ? "bad" : "good"}
        />
      )}
      {figures.length > 0 && <p className="muted">{figures.join(" · ")}</p>}
    </div>
  );
}
