import { Bell, Code, Gauge, Layers, Moon, Radio, Send, Signpost, Sparkles, Split, User } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Case, Decision, Step, TriageAnswer, Weighing } from "../../src/shapes/cases.ts";
import { withQuery } from "../api.ts";
import { useDesk } from "../context.ts";
import { Bar, Empty, Folded, Tag, Value } from "../ui/parts.tsx";
import { StageTrace } from "./stage.tsx";

const ICONS = {
  triage: Gauge,
  classify: Signpost,
  sample: Gauge,
  claude: Sparkles,
  group: Layers,
  human: User,
  run: Code,
  reply: Send,
  alert: Bell,
  note: Signpost,
  sleep: Moon,
  waitFor: Radio,
  each: Split,
};

export function Timeline({ of: { id, state, steps } }: { of: Case }): ReactNode {
  const { t, f } = useDesk();
  if (steps.length === 0) return <Empty>{t.noSteps}</Empty>;
  return (
    <ol className="timeline">
      {[...steps.entries()].map(([place, step]) => {
        const Icon = ICONS[step.kind];
        return (
          <li key={place}>
            <Icon className={step.finishedAt ? undefined : "pending"} />
            <div>
              <div className="spread">
                <h3>
                  {step.stage ? t.stage : t.kinds[step.kind]}{" "}
                  <small>{f.say(step.stage?.stage ?? step.name)}</small>{" "}
                  {!step.finishedAt && <Tag tone="warn">{state === "done" ? t.notFinished : t.pending}</Tag>}
                </h3>
                <time dateTime={step.startedAt} title={f.time(step.startedAt)}>
                  {f.clock(step.startedAt)}
                </time>
              </div>
              {step.wait && <Wait of={step.wait} caseId={id} />}
              <StepBody step={step} />
            </div>
          </li>
        );
      })}
    </ol>
  );
}

function StepBody({ step }: { step: Step }): ReactNode {
  const { t, f } = useDesk();
  return (
    <>
      {step.weighings.map((weighing) => (
        <Sum key={weighing.verdict} weighing={weighing} />
      ))}
      {step.why.length > 0 && <p className="words">{f.say(step.why.join("\n"))}</p>}
      {step.uncalibrated && <p className="notice warn">{t.uncalibrated}</p>}
      {step.answers.map((answer) => (
        <Probabilities key={answer.question} of={answer} />
      ))}
      {step.checks.length > 0 && <Checks checks={step.checks} />}
      {step.request && <Folded title={t.request} value={step.request} />}
      {step.text &&
        (step.kind === "claude" ? (
          <Folded title={t.answer} value={parsed(step.text)} />
        ) : (
          <blockquote className="words">{step.text}</blockquote>
        ))}
      {step.decision && <Decided decision={step.decision} />}
      {step.value !== undefined && <Folded title={t.result} value={step.value} />}
      {step.stage && <StageTrace of={step.stage} />}
      {step.trace !== undefined && <Folded title={t.trace} value={step.trace} open />}
      {[...step.calls.entries()].map(
        ([place, { model, kind, batch, inputTokens, outputTokens, costUsd }]) => (
          <p key={place} className="muted">
            {[
              model,
              batch && t.inBatch,
              kind === "correction" && t.correction,
              kind === "presumed" ? t.presumed : t.tokens(f.number(inputTokens), f.number(outputTokens)),
              f.usd(costUsd),
            ]
              .filter(Boolean)
              .join(" · ")}
          </p>
        ),
      )}
    </>
  );
}

function Wait({
  of: { until, signal, children, timedOut },
  caseId,
}: {
  of: NonNullable<Step["wait"]>;
  caseId: string;
}): ReactNode {
  const { t, f } = useDesk();
  if (children !== undefined)
    return <Link href={withQuery("/cases", { parent: caseId })}>{t.children(f.number(children))}</Link>;
  return (
    <p className="words">
      {[signal && t.signal(signal), until && t.until(f.time(until)), timedOut && t.timedOut]
        .filter(Boolean)
        .join(" · ")}
    </p>
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function Sum({ weighing: { value, cost, ratio, currency, verdict } }: { weighing: Weighing }): ReactNode {
  const { t, f } = useDesk();
  return (
    <p className={`notice ${verdict === "deferred" || verdict === "never" ? "warn" : "good"}`}>
      {t.sum(f.money(value, currency), f.amount(cost), f.number(ratio), t.verdicts[verdict])}
    </p>
  );
}

function Probabilities({ of: { question, answer, bars } }: { of: TriageAnswer }): ReactNode {
  const { t, f } = useDesk();
  const top = Math.max(...bars.map(({ probability }) => probability));
  return (
    <div className="bars">
      {answer !== null && (
        <strong>
          {f.name(question)}: {typeof answer === "number" ? f.number(answer) : f.name(answer)}
        </strong>
      )}
      {bars.map(({ label, probability }) => (
        <div key={label}>
          {answer === null ? (
            <strong>{f.name(question)}</strong>
          ) : (
            <span>{typeof answer === "number" ? t.level(label) : f.name(label)}</span>
          )}
          <Bar share={probability} tone={probability === top ? "good" : "plain"} />
          <span className="figure">{f.percent(probability)}</span>
        </div>
      ))}
    </div>
  );
}

/** Each figure as a bar, with its threshold as a mark across it. */
function Checks({ checks }: Pick<Step, "checks">): ReactNode {
  const { t, f } = useDesk();
  return (
    <div className="bars checks">
      <strong>{t.thresholds}</strong>
      {[...checks.entries()].map(([place, { name, value, threshold }]) => {
        const most = Math.max(value, threshold);
        const scale = most > 1 ? 1.2 * most : 1;
        const reached = value >= threshold;
        return (
          <div key={place} className={reached ? "reached" : undefined}>
            <span>{f.name(name)}</span>
            <Bar share={value / scale} mark={threshold / scale} tone={reached ? "good" : "plain"} />
            <span className="figure">
              {f.number(value)} {reached ? "≥" : "<"} {f.number(threshold)}
            </span>
          </div>
        );
      })}
    </div>
  );
}

export function Decided({ decision }: { decision: Decision }): ReactNode {
  const { t, f } = useDesk();
  const { approved, by, at, edited, proposal, timedOut, approvedBy = [by], values } = decision;
  const amount = proposal?.amount && f.proposed(proposal.amount, proposal.currency);
  const verdict = timedOut ? t.timedOut : t.decidedBy(approved, approved ? approvedBy.join(", ") : by);
  return (
    <>
      <p className={`notice ${approved ? "good" : "bad"}`}>
        {[verdict, f.time(at), amount, edited && t.edited].filter(Boolean).join(" · ")}
      </p>
      {values && <Value value={values} />}
    </>
  );
}
