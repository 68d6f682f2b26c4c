import type { Gate } from "@worthit/flow";
import type { MessageData } from "./data.ts";
import { detectLanguage } from "./language.ts";
import { readMail } from "./mail.ts";
import { questions } from "./model-input.ts";
import { templateFor } from "./template.ts";

// Neither gate looks at the routing rules that come before it, so that its guarantee depends on no other threshold.
export const gates: Gate<MessageData, typeof questions>[] = [
  {
    name: "template",
    ask: {
      en: "Would an explanation of this statement's figures answer the message in full?",
      ro: "O explicație a cifrelor din acest decont ar răspunde pe deplin la mesaj?",
    },
    step: "triage",
    questions,
    measure: "precision",
    thresholds: ["template", "fromStatement"],
    route: "template",
    async figures({ intent, from_statement }, event, { timeZone }) {
      if (intent.choice !== "statement_explanation") return null;
      const { fresh, words } = await readMail(event.data.text);
      const read = { ...event, data: { ...event.data, text: fresh } };
      if ("unfit" in templateFor(read, await detectLanguage(words), timeZone)) return null;
      return { template: intent.confidence, fromStatement: from_statement.noul };
    },
  },
  {
    name: "escalate",
    ask: {
      en: "Does this message need a person's decision?",
      ro: "Mesajul are nevoie de decizia unei persoane?",
    },
    step: "triage",
    questions,
    measure: "recall",
    thresholds: ["escalate"],
    route: "human",
    // A correction goes to a person at any threshold.
    figures: ({ intent, escalation }) => ({ escalate: intent.choice === "correction" ? 1 : escalation.noul }),
  },
];
