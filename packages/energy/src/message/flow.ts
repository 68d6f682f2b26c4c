import type { Label } from "@worthit/flow";
import { type Check, defineFlow, TOP_URGENCY, type Triage } from "@worthit/flow";
import { claimTemplate, OUT_OF_ANSWERS } from "./allowance.ts";
import { answerWithClaude, sendAnswer } from "./answer.ts";
import { calculationOf } from "./calculation.ts";
import { groundsOf, UNREAD } from "./complaint.ts";
import { findDanger } from "./danger/index.ts";
import { type Community, gapsIn, MessageData, MessageSettings } from "./data.ts";
import { examples } from "./examples.ts";
import { exhibits } from "./exhibits.ts";
import { gates } from "./gates.ts";
import { TITLES, titleOfTakeover } from "./inbox.ts";
import { lengthCheck, type ModelInput, modelInputOf, questions } from "./model-input.ts";
import { handOver, handOverUrgently, handOverWithBrief, type MessageContext, raiseAlarm } from "./people.ts";
import { readMemberMessage } from "./reading.ts";
import { complaints } from "./register.ts";
import { romanian } from "./romanian.ts";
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

/** Above any message that triage finds ordinary, since nobody knows what this one says. */
const UNREAD_URGENCY = 2.5;

const FLOOD = {
  en: "One subject has sent over ten messages today. The rest still reach the inbox, and get no automatic notice.",
  ro: "Un membru a trimis azi peste zece mesaje. Următoarele ajung tot în listă, dar nu mai primesc înștiințări automate.",
};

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
  columns: { complaints },
  explain: {
    text: {
      en: "The member gets this text, whether you approve or reject.",
      ro: "Membrul primește acest text, fie că aprobați, fie că respingeți.",
    },
    noText: {
      en: "With no text, the member gets at most a notice that a person has looked at the message.",
      ro: "Fără text, membrul primește cel mult o înștiințare că o persoană a citit mesajul.",
    },
    noTriage: {
      en: "After two minutes each new message goes to a person, and is registered as a complaint. The member is told to call 112 if anyone is in danger.",
      ro: "După două minute, fiecare mesaj nou ajunge la o persoană și este înregistrat ca reclamație. Membrului i se spune să sune la 112 dacă cineva este în pericol.",
    },
  },
  romanian,
  // This only orders the queue, so it errs towards haste. The first note sets the urgency that the case keeps.
  urgency: ({ text }) => (findDanger(text) ? TOP_URGENCY : 0),

  async run(sent, { step, thresholds, settings: { community }, timeZone, language: office }) {
    const { subject, receivedAt } = sent;
    const reading = await step.run("read", (context) => readMemberMessage(context, sent, timeZone), {
      local: true,
    });
    const { danger, doubtful, fresh, language, thread, takeover, flood } = reading;
    const data = { ...sent.data, text: fresh ?? sent.data.text };
    const event = { ...sent, data };
    const known: MessageContext = {
      step,
      subject,
      receivedAt,
      timeZone,
      language,
      office,
      thread,
      text: data.text,
      attachments: data.attachments?.map(({ name }) => name) ?? [],
      silence: flood ? "flood" : reading.automatic ? "automatic" : undefined,
      converses: reading.converses ?? false,
      contact: community?.contact,
    };
    const noteRoute = (why: string, urgency: number, checks?: Check[]): Promise<void> =>
      step.note("route", {
        why,
        checks,
        urgency,
        result: fresh === undefined ? undefined : { words: fresh },
      });

    if (flood === "begins") await step.alert("flood", { code: "flood", message: FLOOD[office] });
    if (danger) {
      await noteRoute(`The danger list matched "${danger.words}".`, TOP_URGENCY);
      return raiseAlarm(known);
    }
    if (reading.wantsPerson) {
      await noteRoute("The message asks for a person, and says nothing else.", 0);
      return handOver(known, { title: TITLES.wantsPerson });
    }
    if (!/\S/.test(data.text)) {
      await noteRoute("The message has no words for a model to read.", UNREAD_URGENCY);
      return handOver({ ...known, unread: true }, { title: TITLES.noCaption });
    }

    /** With no model to weigh it, a doubtful sign raises the alarm. */
    async function handOverUnread(why: string, title: Label, checks?: Check[]): Promise<void> {
      const sign = doubtful ? ` The danger list matched "${doubtful.words}".` : "";
      await noteRoute(why + sign, doubtful ? TOP_URGENCY : UNREAD_URGENCY, checks);
      return doubtful
        ? raiseAlarm(known)
        : handOver({ ...known, grounds: UNREAD, unread: true }, { title }, "unread");
    }
    const length = lengthCheck(data);
    if (length.value > length.threshold)
      return handOverUnread("The message is too long to send to a model.", TITLES.tooLong, [length]);

    const state = modelInputOf(event, thread);
    const triage = await step.triage("triage", { state, questions, maxWait: "2m" });
    if (!triage.ok)
      return handOverUnread(`There was no triage (${triage.reason}). ${triage.message}`, TITLES.untriaged);

    const template = (): Template => templateFor(event, reading, timeZone, community);
    let route = chooseRoute(triage, template, thresholds, takeover);
    if (reading.automatic && (route.to === "template" || route.to === "model"))
      return noteRoute("It is an automatic notice, and a reply would only bring another.", 0);
    if (route.to === "template" && subject !== null) {
      const { text } = route;
      const claim = await step.run("template", (context) => claimTemplate(context, subject, timeZone, text), {
        local: true,
      });
      if (claim === "repeated")
        route = chooseRoute(triage, () => ({ unfit: "the member has had it already" }), thresholds);
      if (claim === "spent") route = chooseRoute(triage, template, thresholds, OUT_OF_ANSWERS);
    }
    const doubt = doubtful
      ? [
          `The danger list's "${doubtful.words}" was left to triage, as ${doubtful.doubt ?? "part of a signature"}.`,
        ]
      : [];
    await noteRoute([route.why, ...doubt, ...gapsIn(data)].join(" "), route.urgency, route.checks);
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
  const forClaude = (): ModelInput => ({
    ...state,
    member: { ...state.member, calculation: calculationOf(state.member.statement, community) },
    community,
  });
  switch (route.to) {
    case "danger":
      return raiseAlarm(known);
    case "urgent":
      return handOverUrgently(known);
    case "person":
      return route.briefed
        ? handOverWithBrief(known, route.title, forClaude())
        : handOver(known, { title: route.title });
    case "template":
      return sendAnswer(known, route.text);
    case "model":
      return answerWithClaude(known, forClaude(), route.review);
  }
}

/** A decision, with the comparisons that led to it. */
type Routing = { why: string; checks: Check[]; urgency: number } & (
  | { to: "danger" | "urgent" }
  | { to: "person"; title: Label; briefed: boolean }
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
    return { to: "danger", ...because("Triage reads a report of danger."), urgency: TOP_URGENCY };
  }
  if (reaches("urgent", urgency)) return { to: "urgent", ...because("Someone must act on this now.") };
  const escalated = reaches("escalate", answers.escalation.noul);
  if (intent.choice === "correction") {
    return {
      to: "person",
      title: TITLES.correction,
      briefed: true,
      ...because("A person decides every correction."),
    };
  }
  if (escalated) {
    return {
      to: "person",
      title: TITLES.decision,
      briefed: true,
      ...because("It needs a person's decision."),
    };
  }
  if (takeover) {
    return {
      to: "person",
      title: titleOfTakeover(takeover),
      briefed: false,
      ...because(`${takeover}, so a person replies.`),
    };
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
