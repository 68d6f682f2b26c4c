import { defineFlow, definePipeline } from "@worthit/flow";
import { BookingRequest } from "./rooms.ts";
import { confirm, quote, validatePolicy } from "./stages.ts";

const pipeline = definePipeline({
  name: "booking",
  input: BookingRequest,
  worth: { minutes: 6 },
  effort: "low",
})
  .stage(quote)
  .stage(validatePolicy)
  .stage(confirm)
  .reply({
    template: ({ member, cancellation_policy }) => `Thank you for booking, ${member}. ${cancellation_policy}`,
    verbatim: ({ cancellation_policy }) => cancellation_policy ?? "",
  });

/** Books a meeting room: quote, validate the cancellation policy, confirm, reply. */
export const booking = defineFlow({
  type: "booking",
  needs: { agent: ["tools"] },
  data: BookingRequest,
  queue: "expensive",
  recordsExpire: true,
  run: ({ data }, { step }) => pipeline.run(step, data),
});
