import { defineFlow } from "@worthit/engine";
import { claimTemplate, OUT_OF_ANSWERS } from "./allowance.ts";
import { answerWithClaude, sendAnswer } from "./answer.ts";
import { groundsOf, UNREAD } from "./complaint.ts";
import { findDanger } from "./danger/index.ts";
import { gapsIn, MessageData } from "./data.ts";
import type { Desk } from "./desk.ts";
import { examples } from "./examples.ts";
import { exhibits } from "./exhibits.ts";
import { gates } from "./gates.ts";
import { handOver, handOverUrgently, handOverWithBrief, raiseAlarm } from "./people.ts";
import { questions } from "./questions.ts";
import { readMessage } from "./reading.ts";
import { chooseRoute, DANGER_URGENCY, type Route, THRESHOLDS } from "./route.ts";
import { type Community, MessageSettings } from "./settings.ts";
import { lengthCheck, type Shown, shownOf } from "./shown.ts";
import { type Template, templateFor } from "./template.ts";

/** Answers a member's message by the cheapest means that can do it well: a template, Claude or a person. */
export const message = defineFlow({
  type: "message",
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
    const reading = await step.run("read", (context) => readMessage(context, event, timeZone));
    const { danger, language, thread, takeover } = reading;
    const desk = { step, subject, receivedAt, timeZone, language, thread, contact: community?.contact };

    if (danger) {
      await step.note("route", {
        why: `The danger list matched "${danger.words}".`,
        urgency: DANGER_URGENCY,
      });
      return raiseAlarm(desk);
    }
    if (reading.wantsPerson) {
      await step.note("route", { why: "The message asks for a person, and says nothing else." });
      return handOver(desk, { title: "A member asks for a person" });
    }

    const unread = { grounds: UNREAD, ...desk };
    const length = lengthCheck(data);
    if (length.value > length.threshold) {
      await step.note("route", { why: "The message is too long to send to a model.", checks: [length] });
      return handOver(unread, { title: "A very long message, which no model has read" });
    }

    const state = shownOf(event, thread);
    const triage = await step.triage("triage", { state, questions, maxWait: "2m" });
    if (!triage.ok) {
      await step.note("route", { why: `There was no triage (${triage.reason}). ${triage.message}` });
      return handOver(unread, { title: "A message that could not be triaged" });
    }

    const template = (): Template => templateFor(event, reading, timeZone);
    let route = chooseRoute(triage, template, thresholds, takeover);
    if (route.to === "template" && subject !== null) {
      const { text } = route;
      const claim = await step.run("template", (context) => claimTemplate(context, subject, timeZone, text));
      if (claim === "repeated")
        route = chooseRoute(triage, () => ({ unfit: "the member has had it already" }), thresholds);
      if (claim === "spent") route = chooseRoute(triage, template, thresholds, OUT_OF_ANSWERS);
    }
    const why = [route.why, ...gapsIn(data)].join(" ");
    await step.note("route", { why, checks: route.checks, urgency: route.urgency });

    const pressing = route.to === "danger" || route.to === "urgent";
    const grounds = groundsOf(triage.answers, thresholds.complaint, pressing);
    return follow(route, { grounds, ...desk }, state, community);
  },
});

function follow(route: Route, desk: Desk, state: Shown, community?: Community): Promise<void> {
  switch (route.to) {
    case "danger":
      return raiseAlarm(desk);
    case "urgent":
      return handOverUrgently(desk);
    case "person":
      return route.briefed
        ? handOverWithBrief(desk, route.title, { ...state, community })
        : handOver(desk, { title: route.title });
    case "template":
      return sendAnswer(desk, route.text);
    case "model":
      return answerWithClaude(desk, { ...state, community }, route.review);
  }
}
