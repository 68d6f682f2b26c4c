import { defineFlow, type Steps } from "@worthit/flow";
import { markRejected } from "../records.ts";
import {
  type Analysis,
  analysisRequest,
  asksForCorrection,
  gates,
  promptOf,
  questions,
  stateOf,
} from "./analysis.ts";
import { corrections } from "./corrections.ts";
import { DiscrepancyData, Settings } from "./data.ts";
import { examples } from "./examples.ts";
import { exhibits } from "./exhibits.ts";
import { BY_HAND_MINUTES, type Dispute, inboxItem, taskItem } from "./inbox.ts";
import { DIRECTIONS } from "./intervals.ts";
import { reader } from "./reader/index.ts";
import { type Reconciliation, reconcile } from "./reconcile.ts";
import { proposedBefore, register } from "./register.ts";
import { romanian } from "./romanian.ts";

/** Compares the distributor's meter with the gateway. Code diagnoses, Claude explains and a person decides. */
export const discrepancy = defineFlow({
  type: "discrepancy",
  needs: { analysis: ["schema"] },
  data: DiscrepancyData,
  settings: Settings,
  examples,
  exhibits,
  gates,
  reader,
  columns: { corrections },
  explain: {
    text: {
      en: "This is the letter to the distributor. Your platform gets it only with an approval, and the member never does.",
      ro: "Aceasta este scrisoarea către distribuitor. Platforma o primește doar la aprobare, iar membrul nu o primește.",
    },
    noText: { en: "A rejection sends nothing.", ro: "La respingere nu se trimite nimic." },
    noTriage: {
      en: "A meter difference waits for triage until its deadline, and then goes to a person with a plain letter.",
      ro: "O diferență de contor așteaptă triajul până la termen, apoi ajunge la o persoană, cu o scrisoare simplă.",
    },
  },
  romanian,

  async run({ id, data }, { step, settings: { meters }, currency, timeZone, language }) {
    const meter = String(data.meter);
    // Journalled, so that a case which waits through an upgrade keeps the figures that it was judged on.
    const found = await step.run("reconcile", () => reconcile(data, meters, timeZone, language));
    const { findings, checks, unpriced, tasks, ...figures } = found;
    await step.note("diagnosis", {
      why: verdictOn(found),
      checks,
      findings,
      result: { meter, ...figures, currency },
    });

    const atStake = Number(found.atStake);
    const worthTime = unpriced || (atStake > 0 && atStake >= meters.minAmount);
    const dispute = {
      meter,
      found,
      currency,
      timeZone,
      language,
      byHandMinutes: worthTime ? BY_HAND_MINUTES : 0,
    };
    const minAmount = [{ name: "minAmount", value: atStake, threshold: meters.minAmount }];
    // A case of format 1 has no `tasks`, and keeps its path: a small difference is analysed, and may have been shown.
    if (!worthTime && (tasks || atStake === 0)) {
      const [task] = tasks ?? [];
      if (task) await step.human("task", taskItem(dispute, task));
      else if (atStake > 0)
        await step.note("route", {
          why: "It is closed, as too small for a person's time.",
          checks: minAmount,
        });
      return;
    }

    const { analysis, why } = await analyse(step, dispute);
    const toPerson = analysis !== undefined || worthTime;
    await step.note("route", {
      why: `${why} ${toPerson ? "A person decides." : "It is closed, as too small for a person's time."}`,
      checks: minAmount,
    });
    if (!toPerson) return;

    const corrects = !analysis || asksForCorrection(analysis.action);
    const earlier = corrects
      ? await step.run("register", ({ records }) => register(records, id, meter, found))
      : [];
    if (earlier.length > 0) await step.note("repeat", { findings: [proposedBefore(earlier, language)] });

    // The letter is for the distributor, so it leaves in the decision and never as a reply to the subject.
    const { approved, by } = await step.human("decision", inboxItem(dispute, analysis, earlier));
    if (corrects && !approved) await step.run("release", ({ records }) => markRejected(records, id));
    await step.note("decided", {
      why: `${by} ${approved ? "approved" : "rejected"} the proposal.`,
      result: { approved },
    });
  },
});

function verdictOn({ findings, totals, atStake, unpriced }: Reconciliation): string {
  const leftOut = DIRECTIONS.filter((direction) => !totals[direction]);
  const sentences = findings.map(({ message }) => message);
  if (findings.length === 0) sentences.push("No pattern was found, and the totals are within the tolerance.");
  else if (Number(atStake) === 0 && !unpriced) sentences.push("No money moves.");
  if (leftOut.length === 1) sentences.push(`The ${leftOut[0]} was not compared, since a side has none.`);
  return sentences.join(" ");
}

async function analyse(
  step: Steps,
  { found, currency, timeZone, language, byHandMinutes }: Dispute,
): Promise<{ analysis?: Analysis; why: string }> {
  if (Number(found.atStake) === 0) return { why: "There is no priced difference for a model to explain." };

  const triage = await step.triage("triage", { state: stateOf(found), questions });
  if (!triage.ok) return { why: `There was no triage (${triage.reason}). ${triage.message}` };

  const worth = { probability: triage.answers.correction.noul, money: found.atStake, minutes: byHandMinutes };
  const answer = await step.claude(
    "analysis",
    analysisRequest(promptOf(found, currency, timeZone), worth, language),
  );
  if (!answer.ok) return { why: `There was no analysis (${answer.reason}). ${answer.message}` };
  return { analysis: answer.value, why: "Claude has drafted a proposal." };
}
