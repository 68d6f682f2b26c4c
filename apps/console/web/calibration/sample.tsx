import { type ReactNode, useState } from "react";
import type { Sample, SampledCase } from "../../src/shapes/calibration.ts";
import { Evidence } from "../case/evidence.tsx";
import { useDesk } from "../context.ts";
import { Card, Empty } from "../ui/parts.tsx";
import { LabelForm } from "./label-form.tsx";

/** Only the first case can be labelled: if the hard ones could be skipped, the sample would not be fair. */
export function SampledCases({ of: { cases } }: { of: Sample }): ReactNode {
  const { t, f } = useDesk();
  // The open case stays until it is labelled here, even if a colleague labels it meanwhile.
  const [open, setOpen] = useState<SampledCase>();
  const [doneIds, setDoneIds] = useState<string[]>([]);
  const waiting = cases.filter(({ id }) => !doneIds.includes(id));
  const first = open && !doneIds.includes(open.id) ? open : waiting[0];
  if (first !== open) setOpen(first);
  const rest = waiting.filter(({ id }) => id !== first?.id);
  if (!first) return <Empty>{t.noSampled}</Empty>;
  const heading = ({ id, type, subject, receivedAt }: SampledCase): string =>
    [id, f.name(type), subject, f.time(receivedAt)].filter(Boolean).join(" · ");
  return (
    <>
      <div className="stack" key={first.id}>
        <p className="muted words">{heading(first)}</p>
        <Evidence of={first} />
        <LabelForm of={first} onDone={() => setDoneIds([...doneIds, first.id])} />
      </div>
      {rest.length > 0 && (
        <Card title={t.upNext}>
          <ul className="rows">
            {rest.map((one) => (
              <li key={one.id} className="muted words">
                {heading(one)}
              </li>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
