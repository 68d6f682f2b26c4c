import { type ReactNode, useState } from "react";
import type { Sample, SampledCase } from "../../src/shapes/calibration.ts";
import { useWrite } from "../api.ts";
import { Evidence } from "../case/evidence.tsx";
import { useDesk } from "../context.ts";
import { useKeys, useSettled } from "../inbox/hooks.ts";
import { Card, Empty, Trouble } from "../ui/parts.tsx";

/** Only the first case can be labelled: if the hard ones could be skipped, the sample would not be fair. */
export function SampledCases({ of: { cases } }: { of: Sample }): ReactNode {
  const { t, f } = useDesk();
  const [first, ...rest] = cases;
  if (!first) return <Empty>{t.noSampled}</Empty>;
  const heading = ({ id, type, subject, receivedAt }: SampledCase): string =>
    [id, type, subject, f.time(receivedAt)].filter(Boolean).join(" · ");
  return (
    <>
      <div className="stack" key={first.id}>
        <p className="muted words">{heading(first)}</p>
        <Evidence of={first} />
        <LabelForm of={first} />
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

function LabelForm({ of: { id, questions } }: { of: SampledCase }): ReactNode {
  const { t, f, may, announce } = useDesk();
  const [answers, setAnswers] = useState<Record<string, boolean>>({});
  const label = useWrite("labels", () => announce(t.labelled(id)));
  const ready = useSettled() && may.approve && !label.isPending;
  const open = questions.find(({ gate }) => !Object.hasOwn(answers, gate));

  function answer(gate: string, yes: boolean): void {
    const given = { ...answers, [gate]: yes };
    setAnswers(given);
    if (Object.keys(given).length === questions.length) label.mutate({ id, answers: given });
  }
  // After a failed save every question is answered, and the keys go on acting on the last.
  const keyed = open ?? questions.at(-1);
  const [y, n] = [true, false].map((yes) => () => keyed && answer(keyed.gate, yes));
  useKeys(ready ? { y, n, Escape: () => setAnswers({}) } : {});

  return (
    <section className="card verdict label" aria-label={t.yourLabel}>
      {questions.map(({ gate, ask }) => (
        <fieldset key={gate} className="spread" aria-label={f.label(ask)} disabled={!ready}>
          <p className={gate === open?.gate ? "words reached" : "words"}>{f.label(ask)}</p>
          <div className="buttons">
            {[true, false].map((yes) => (
              <button
                key={`${yes}`}
                type="button"
                aria-pressed={answers[gate] === yes}
                onClick={() => answer(gate, yes)}
              >
                {yes ? t.yes : t.no}
              </button>
            ))}
          </div>
        </fieldset>
      ))}
      <Trouble error={label.error} />
      {may.approve ? (
        <p className="keys desk">
          {Object.entries({ Y: t.yes, N: t.no, Esc: t.startOver }).map(([key, does]) => (
            <span key={key}>
              <kbd>{key}</kbd> {does}
            </span>
          ))}
        </p>
      ) : (
        <p className="muted">{t.labelNeedsApprover}</p>
      )}
    </section>
  );
}
