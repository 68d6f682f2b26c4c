import { defineSpecialist, defineStage, defineTool } from "@worthit/flow";
import { z } from "zod";
import { bookingAgent, bookRoom, getQuote } from "./booking-agent.ts";
import type { BookingRequest } from "./rooms.ts";

const POLICIES = [
  {
    topic: "cancellation",
    about: /cancel|refund|no.?show/i,
    text: "Cancelling is free until 2 hours before the booking. A later cancellation costs 50% of the quote.",
  },
  { topic: "no-show", about: /cancel|no.?show|absen/i, text: "A no-show costs 50% of the quote." },
];

const searchDocs = defineTool({
  name: "search_docs",
  description: "Searches Reservo's policies by English keywords. Returns the passages that match, or none.",
  input: z.object({ query: z.string().min(1) }),
  output: z.object({ passages: z.array(z.object({ topic: z.string(), text: z.string() })) }),
  run: ({ query }) => ({
    passages: POLICIES.filter(({ about }) => about.test(query)).map(({ topic, text }) => ({ topic, text })),
  }),
});

const policyAgent = defineSpecialist({
  name: "policy_agent",
  expertise: "You look up Reservo's policies, and report only what the documents say.",
  tools: [searchDocs],
});

export type Quoted = BookingRequest & { price_cents: number; cancellation_policy?: string | null };

export const quote = defineStage({
  name: "quote",
  specialist: bookingAgent,
  tool: getQuote,
  task: (_: BookingRequest) => "Find the price of this booking. Do not book it.",
  input: ({ room, tier, hours }) => ({ room, tier, hours }),
  extract: ({ price_cents }) => ({ price_cents }),
});

export const validatePolicy = defineStage({
  name: "validate_policy",
  specialist: policyAgent,
  tool: searchDocs,
  task: ({ room }: Quoted) => `Find the cancellation policy that applies to a booking of ${room}.`,
  input: () => ({}),
  modelChooses: ["query"],
  extract({ passages }) {
    const found = passages.some(({ topic }) => topic === "cancellation");
    const policy = passages.map(({ text }) => text).join(" ");
    return { cancellation_policy: found ? policy : null, cleared_to_book: found };
  },
  gate: ({ cleared_to_book }) =>
    cleared_to_book ? undefined : { person: "No cancellation policy was found, so nothing was booked." },
});

export const confirm = defineStage({
  name: "confirm",
  specialist: bookingAgent,
  tool: bookRoom,
  task({ price_cents, cancellation_policy }: Quoted) {
    const task = `Book this room, which was quoted at ${price_cents} cents.`;
    return cancellation_policy
      ? `${task} The cancellation policy was validated: ${cancellation_policy}`
      : task;
  },
  input: ({ room, tier, hours, member }) => ({ room, tier, hours, member }),
  extract: ({ booking_id, status }) => ({ booking_id, confirmed: status === "confirmed" }),
});
