import { type Check, defineFlow, type Exhibit, type Triage } from "@worthit/flow";
import { factsOf } from "../facts.ts";
import { claimTemplate, OUT_OF_ANSWERS } from "./allowance.ts";
import { answerWithClaude, sendAnswer } from "./answer.ts";
import { groundsOf, UNREAD } from "./complaint.ts";
import { findDanger } from "./danger/index.ts";
import { type Community, gapsIn, MessageData, MessageSettings } from "./data.ts";
import { examples } from "./examples.ts";
import { gates } from "./gates.ts";
import { lengthCheck, type ModelInput, modelInputOf, questions } from "./model-input.ts";
import { handOver, handOverUrgently, handOverWithBrief, type MessageContext, raiseAlarm } from "./people.ts";
import { readMemberMessage } from "./reading.ts";
import { type Template, templateFor } from "./template.ts";

const THRESHOLDS = {
  escalate: 0.6,
  template: 0.85,
  fromStatement: 0.85,
  review: 0.6,
  urgent: 2.5,
  danger: 0.5,
  complaint: 0.3,
};

/** Above the top of the urgency score, so that danger outranks everything. */
const DANGER_URGENCY = 4;

/** Answers a member's message by the cheapest means that can do it well: a template, Claude or a person. */
export const message = defineFlow({
  type: "message",
  needs: { answer: ["schema"] },
  data: MessageData,
  settings: MessageSettings,
  thresholds: THRESHOLDS,
  recordsExpire: true,
  examples,
  exhibits,
  gates,
  urgency: ({ text }) => (findDanger(text) ? DANGER_URGENCY : 0),

  async run(event, { step, thresholds, settings: { community }, timeZone }) {
    const { subject, receivedAt, data } = event;
    const reading = await step.run("read", (context) => readMemberMessage(context, event, timeZone), {
      local: true,
    });
    const { danger, language, thread, takeover, flood } = reading;
    const known = {
      step,
      subject,
      receivedAt,
      timeZone,
      language,
      thread,
      flood,
      contact: community?.contact,
    };

    if (flood === "begins") {
      await step.alert("flood", {
        code: "flood",
        message:
          "One subject has sent over ten messages today. The rest still reach the inbox, and get no automatic notice.",
      });
    }
    if (danger) {
      await step.note("route", {
        why: `The danger list matched "${danger.words}".`,
        urgency: DANGER_URGENCY,
      });
      return raiseAlarm(known);
    }
    if (reading.wantsPerson) {
      await step.note("route", { why: "The message asks for a person, and says nothing else." });
      return handOver(known, { title: "A member asks for a person" });
    }

    const unread = { grounds: UNREAD, ...known };
    const length = lengthCheck(data);
    if (length.value > length.threshold) {
      await step.note("route", { why: "The message is too long to send to a model.", checks: [length] });
      return handOver(unread, { title: "A very long message, which no model has read" });
    }

    const state = modelInputOf(event, thread);
    const triage = await step.triage("triage", { state, questions, maxWait: "2m" });
    if (!triage.ok) {
      await step.note("route", { why: `There was no triage (${triage.reason}). ${triage.message}` });
      return handOver(unread, { title: "A message that could not be triaged" });
    }

    const template = (): Template => templateFor(event, reading, timeZone);
    let route = chooseRoute(triage, template, thresholds, takeover);
    if (route.to === "template" && subject !== null) {
      const { text } = route;
      const claim = await step.run("template", (context) => claimTemplate(context, subject, timeZone, text), {
        local: true,
      });
      if (claim === "repeated")
        route = chooseRoute(triage, () => ({ unfit: "the member has had it already" }), thresholds);
      if (claim === "spent") route = chooseRoute(triage, template, thresholds, OUT_OF_ANSWERS);
    }
    const why = [route.why, ...gapsIn(data)].join(" ");
    await step.note("route", { why, checks: route.checks, urgency: route.urgency });

    const pressing = route.to === "danger" || route.to === "urgent";
    const grounds = groundsOf(triage.answers, thresholds.complaint, pressing);
    return follow(route, { grounds, ...known }, state, community);
  },
});

function follow(
  route: Routing,
  known: MessageContext,
  state: ModelInput,
  community?: Community,
): Promise<void> {
  switch (route.to) {
    case "danger":
      return raiseAlarm(known);
    case "urgent":
      return handOverUrgently(known);
    case "person":
      return route.briefed
        ? handOverWithBrief(known, route.title, { ...state, community })
        : handOver(known, { title: route.title });
    case "template":
      return sendAnswer(known, route.text);
    case "model":
      return answerWithClaude(known, { ...state, community }, route.review);
  }
}

/** A decision, with the comparisons that led to it. */
type Routing = { why: string; checks: Check[]; urgency: number } & (
  | { to: "danger" | "urgent" }
  | { to: "person"; title: string; briefed: boolean }
  | { to: "template"; text: string }
  | { to: "model"; review: boolean }
);

/** The routes in their order: the first that applies is taken. */
function chooseRoute(
  { answers, calibrated }: Triage<typeof questions>,
  fillTemplate: () => Template,
  thresholds: typeof THRESHOLDS,
  takeover?: string,
): Routing {
  const { intent } = answers;
  const urgency = answers.urgency.score;
  const checks: Check[] = [];
  const reaches = (name: keyof typeof THRESHOLDS, value: number): boolean => {
    checks.push({ name, value, threshold: thresholds[name] });
    return value >= thresholds[name];
  };
  const because = (why: string) => ({ why, checks, urgency });
  const toModel = (unfit: string): Routing => {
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

function exhibits({ text, member }: MessageData): Exhibit[] {
  const statement = member?.statement;
  return [
    { kind: "text", title: { en: "The member's words", ro: "Mesajul membrului" }, text },
    ...factsOf({ en: "Statement", ro: "Decont" }, [
      ["Month", "Luna", statement?.month],
      ["Amount due", "De plată", statement?.amountDue, "lei"],
      ["Given to the community", "Cedat comunității", statement?.givenKwh, "kWh"],
      ["Received from it", "Primit de la comunitate", statement?.receivedKwh, "kWh"],
      ["From the grid", "Din rețea", statement?.gridKwh, "kWh"],
      ["Role", "Rol", member?.role],
    ]),
  ];
}
