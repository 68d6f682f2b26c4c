import type { ReactNode } from "react";
import type { CaseSummary, InboxItem } from "../../src/shapes/cases.ts";
import { useDesk } from "../context.ts";
import { Tag } from "../ui/parts.tsx";

export const DANGER = 4;
export const URGENT = 2.5;

export function StateTag({ of: { state, route, fault, cancelled } }: { of: CaseSummary }): ReactNode {
  const { t } = useDesk();
  if (fault) return <Tag tone="bad">{t.fault}</Tag>;
  if (cancelled) return <Tag>{t.cancelled}</Tag>;
  if (state === "done" && route) return <Tag tone="good">{t.doneBy[route]}</Tag>;
  return <Tag tone={state === "waiting" ? "warn" : "plain"}>{t.states[state]}</Tag>;
}

export function UrgencyTag({
  of: { urgency, fault },
}: {
  of: Pick<InboxItem, "urgency" | "fault">;
}): ReactNode {
  const { t } = useDesk();
  if (urgency >= DANGER) return <Tag tone="bad">{t.danger}</Tag>;
  if (fault) return <Tag tone="bad">{t.fault}</Tag>;
  return urgency >= URGENT && <Tag tone="warn">{t.urgent}</Tag>;
}
