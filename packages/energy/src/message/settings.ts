import { z } from "zod";
import { Amount } from "./data.ts";

const words = (mostChars: number): z.ZodString => z.string().trim().min(1).max(mostChars);

/** Bounded, because all of it is paid for in every prompt. */
const Community = z.strictObject({
  name: words(200).optional(),
  /** How to reach a person. It also ends every automatic reply. */
  contact: words(200).regex(/^.*$/, "must be one line").optional(),
  prices: z
    .array(z.strictObject({ name: words(200), price: Amount, unit: words(40).optional() }))
    .max(30)
    .optional(),
  answers: z
    .array(z.strictObject({ question: words(300), answer: words(1_000) }))
    .max(30)
    .optional(),
});
export type Community = z.infer<typeof Community>;

/** Open at the top, where the other flows' settings are. */
export const MessageSettings = z.object({ community: Community.optional() });
