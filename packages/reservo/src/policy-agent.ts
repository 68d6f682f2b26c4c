import { defineSpecialist, defineTool } from "@worthit/agents";
import { z } from "zod";

const POLICIES = [
  {
    topic: "cancellation",
    about: /cancel|refund|no.?show/i,
    text: "Cancelling is free until 2 hours before the booking. A later cancellation costs 50% of the quote.",
  },
  { topic: "no-show", about: /cancel|no.?show|absen/i, text: "A no-show costs 50% of the quote." },
];

export const searchDocs = defineTool({
  name: "search_docs",
  description: "Searches Reservo's policies by English keywords. Returns the passages that match, or none.",
  input: z.object({ query: z.string().min(1) }),
  output: z.object({ passages: z.array(z.object({ topic: z.string(), text: z.string() })) }),
  run: ({ query }) => ({
    passages: POLICIES.filter(({ about }) => about.test(query)).map(({ topic, text }) => ({ topic, text })),
  }),
});

export const policyAgent = defineSpecialist({
  name: "policy_agent",
  expertise: "You look up Reservo's policies, and report only what the documents say.",
  tools: [searchDocs],
});
