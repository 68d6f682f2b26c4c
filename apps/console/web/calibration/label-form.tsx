import { type ReactNode, useState } from "react";
import type { SampledCase } from "../../src/shapes/calibration.ts";
import { useWrite } from "../api.ts";
import { useDesk } from "../context.ts";
import { useSettled } from "../inbox/hooks.ts";
import { useKeys } from "../ui/keys.ts";
import { Shortcuts, Trouble } from "../ui/parts.tsx";

type Answers = Record<string, boolean>;
type Labelling = Pick<SampledCase, "id" | "questions">;

function useLabel(id: string, onDone?: () => void) {
  const { t, announce } = useDesk();
  return useWrite<object, { corrects?: string }>("labels", ({ corrects }) => {
    announce(corrects ? t.labelCorrected(id, corrects) : t.labelled(id));
    onDone?.();
  });
}

/** The last answer saves the label. */
export function LabelForm({ of: { id, questions }, onDone }: { of: Labelling; onDone(): void }): ReactNode {
  const { t, may } = useDesk();
  const [answers, setAnswers] = useState<Answers>({});
  const label = useLabel(id, onDone);
  const ready = useSettled() && may.approve && !label.isPending && !label.isSuccess;

  function answer(gate: string, yes: boolean): void {
    const given = { ...answers, [gate]: yes };
    setAnswers(given);
    if (Object.keys(given).length === questions.length) label.mutate({ id, answers: given });
  }
  // After a failed save every question is answered, and the keys go on acting on the last.
  const keyed = questions.find(({ gate }) => !Object.hasOwn(answers, gate)) ?? questions.at(-1);
  const [y, n] = [true, false].map((yes) => () => keyed && answer(keyed.gate, yes));
  useKeys(ready ? { y, n, Escape: () => setAnswers({}) } : {});

  return (
    <section className="card verdict label" aria-label={t.yourLabel}>
      <Questions questions={questions} answers={answers} disabled={!ready} onAnswer={answer} />
      <Trouble error={label.error} />
      {may.approve ? (
        <Shortcuts keys={{ Y: t.yes, N: t.no, Esc: t.startOver }} />
      ) : (
        <p className="muted">{t.labelNeedsApprover}</p>
      )}
    </section>
  );
}

export function LabelCorrection({ id, questions, standing }: Labelling & { standing: Answers }): ReactNode {
  const { t } = useDesk();
  const [answers, setAnswers] = useState(standing);
  const label = useLabel(id);
  const isNew =
    questions.every(({ gate }) => Object.hasOwn(answers, gate)) &&
    questions.some(({ gate }) => answers[gate] !== standing[gate]);
  return (
    <div className="stack label">
      <Questions
        questions={questions}
        answers={answers}
        disabled={label.isPending}
        onAnswer={(gate, yes) => setAnswers({ ...answers, [gate]: yes })}
      />
      <Trouble error={label.error} />
      <div className="buttons">
        <button
          type="button"
          disabled={!isNew || label.isPending}
          onClick={() => label.mutate({ id, answers })}
        >
          {t.save}
        </button>
      </div>
    </div>
  );
}

interface QuestionsProps extends Pick<Labelling, "questions"> {
  answers: Answers;
  disabled: boolean;
  onAnswer(gate: string, yes: boolean): void;
}

function Questions({ questions, answers, disabled, onAnswer }: QuestionsProps): ReactNode {
  const { t, f } = useDesk();
  const open = questions.find(({ gate }) => !Object.hasOwn(answers, gate));
  return questions.map(({ gate, ask }) => (
    <fieldset key={gate} className="spread" aria-label={f.label(ask)} disabled={disabled}>
      <p className={gate === open?.gate ? "words reached" : "words"}>{f.label(ask)}</p>
      <div className="buttons">
        {[true, false].map((yes) => (
          <button
            key={`${yes}`}
            type="button"
            aria-pressed={answers[gate] === yes}
            onClick={() => onAnswer(gate, yes)}
          >
            {yes ? t.yes : t.no}
          </button>
        ))}
      </div>
    </fieldset>
  ));
}
