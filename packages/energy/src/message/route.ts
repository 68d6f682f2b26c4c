import type { Check, Triage } from "@worthit/engine";
import type { questions } from "./questions.ts";
import type { Template } from "./template.ts";

export const THRESHOLDS = {
  escalate: 0.6,
  template: 0.85,
  fromStatement: 0.85,
  review: 0.6,
  urgent: 2.5,
  danger: 0.5,
  complaint: 0.3,
};

/** Above the top of the urgency score, so that danger outranks everything. */
export const DANGER_URGENCY = 4;

/** A decision, with the comparisons that led to it. */
export type Route = { why: string; checks: Check[]; urgency: number } & (
  | { to: "danger" | "urgent" }
  | { to: "person"; title: string; briefed: boolean }
  | { to: "template"; text: string }
  | { to: "model"; review: boolean }
);

/** The routes in their order: the first that applies is taken. */
export function chooseRoute(
  { answers, calibrated }: Triage<typeof questions>,
  fillTemplate: () => Template,
  thresholds: typeof THRESHOLDS,
  takeover?: string,
): Route {
  const { intent } = answers;
  const urgency = answers.urgency.score;
  const checks: Check[] = [];
  const reaches = (name: keyof typeof THRESHOLDS, value: number): boolean => {
    checks.push({ name, value, threshold: thresholds[name] });
    return value >= thresholds[name];
  };
  const because = (why: string) => ({ why, checks, urgency });
  const toModel = (unfit: string): Route => {
    const review = !reaches("review", intent.confidence);
    return { to: "model", review, ...because(`Claude is asked. The template does not fit: ${unfit}.`) };
  };

  if (reaches("danger", answers.danger.noul)) {
    return { to: "danger", ...because("Triage reads a report of danger."), urgency: DANGER_URGENCY };
  }
  if (reaches("urgent", urgency)) return { to: "urgent", ...because("Someone must act on this now.") };
  const escalated = reaches("escalate", answers.escalation.noul);
  if (intent.choice === "correction") {
    return {
      to: "person",
      title: "A request for a correction",
      briefed: true,
      ...because("A person decides every correction."),
    };
  }
  if (escalated) {
    return {
      to: "person",
      title: "A message that needs a decision",
      briefed: true,
      ...because("It needs a person's decision."),
    };
  }
  if (takeover) {
    return { to: "person", title: takeover, briefed: false, ...because(`${takeover}, so a person replies.`) };
  }

  if (intent.choice !== "statement_explanation") return toModel(`the intent is "${intent.choice}"`);
  if (!calibrated) return toModel("the triage is uncalibrated");
  if (!reaches("template", intent.confidence)) return toModel("the intent is not sure enough");
  if (!reaches("fromStatement", answers.from_statement.noul))
    return toModel("the statement may not be enough");
  const template = fillTemplate();
  if ("unfit" in template) return toModel(template.unfit);
  return { to: "template", text: template.text, ...because("The statement alone answers the question.") };
}
