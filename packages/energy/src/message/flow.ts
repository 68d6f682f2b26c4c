import { defineFlow } from "@worthit/engine";
import { answerWithClaude, sendAnswer } from "./answer.ts";
import { findDanger } from "./danger/index.ts";
import { MessageData } from "./data.ts";
import { examples } from "./examples.ts";
import { exhibits } from "./exhibits.ts";
import { gates } from "./gates.ts";
import { detectLanguage } from "./language.ts";
import { handOver, handOverUrgently, handOverWithBrief, raiseAlarm } from "./people.ts";
import { questions } from "./questions.ts";
import { chooseRoute, DANGER_URGENCY, THRESHOLDS } from "./route.ts";
import { lengthCheck, shownOf } from "./shown.ts";
import { templateFor } from "./template.ts";

/** Answers a member's message by the cheapest means that can do it well: a template, Claude or a person. */
export const message = defineFlow({
  type: "message",
  data: MessageData,
  thresholds: THRESHOLDS,
  examples,
  exhibits,
  gates,
  urgency: ({ text }) => (findDanger(text) ? DANGER_URGENCY : 0),

  async run(event, { step, thresholds, timeZone }) {
    const danger = findDanger(event.data.text);
    const detected = await detectLanguage(event.data.text, danger?.language);
    const desk = { step, language: detected.language };

    if (danger) {
      await step.note("route", {
        why: `The danger list matched "${danger.words}".`,
        urgency: DANGER_URGENCY,
      });
      return raiseAlarm(desk);
    }

    const length = lengthCheck(event.data);
    if (length.value > length.threshold) {
      await step.note("route", { why: "The message is too long to send to a model.", checks: [length] });
      return handOver(desk, { title: "A very long message, which no model has read" });
    }

    const shown = shownOf(event);
    const triage = await step.triage("triage", { state: shown, questions, maxWait: "2m" });
    if (!triage.ok) {
      await step.note("route", { why: `There was no triage (${triage.reason}). ${triage.message}` });
      return handOver(desk, { title: "A message that could not be triaged" });
    }

    const route = chooseRoute(triage, templateFor(event, detected, timeZone), thresholds);
    await step.note("route", { why: route.why, checks: route.checks, urgency: route.urgency });

    switch (route.to) {
      case "danger":
        return raiseAlarm(desk);
      case "urgent":
        return handOverUrgently(desk);
      case "person":
        return handOverWithBrief(desk, route.title, shown);
      case "template":
        return sendAnswer(desk, route.text);
      case "model":
        return answerWithClaude(desk, shown, route.review);
    }
  },
});
