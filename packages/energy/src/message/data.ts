import { isObject } from "@worthit/flow";
import { z } from "zod";
import { findDanger } from "./danger/index.ts";

/** Small enough that a double holds every digit that a reply prints. */
const MAX_FIGURE = 999_999_999;

const AMOUNT = 'must be a decimal under a billion, such as "111.91" or 111.91';
const ENERGY = "must be a number of kWh, from 0 to under a billion";
const MONTH = 'must be a year and a month, such as "2026-09"';

const Amount = z.union(
  [
    z.string().regex(/^-?\d{1,9}(\.\d{1,20})?$/, AMOUNT),
    z.number().min(-MAX_FIGURE, AMOUNT).max(MAX_FIGURE, AMOUNT),
  ],
  AMOUNT,
);

const Kwh = z.union(
  [z.string().regex(/^\d{1,9}(\.\d{1,20})?$/, ENERGY), z.number().min(0, ENERGY).max(MAX_FIGURE, ENERGY)],
  ENERGY,
);

const Figures = z.object({
  month: z
    .string(MONTH)
    .regex(/^[1-9]\d{3}-(0[1-9]|1[0-2])$/, MONTH)
    .optional(),
  /** In lei. */
  amountDue: Amount.optional(),
  /** Given to the community. */
  givenKwh: Kwh.optional(),
  /** Received from the community. */
  receivedKwh: Kwh.optional(),
  /** Drawn from the grid. */
  gridKwh: Kwh.optional(),
});
/** A platform may already send fields of these names in another shape, so a value that does not fit is left out. */
const ifItFits = <Field extends z.ZodType>(field: Field) => field.optional().catch(undefined);

export const Statement = Figures.extend({
  /** All that the member's panels made. */
  producedKwh: ifItFits(Kwh),
  /** These three are in lei for a kWh. */
  givenPrice: ifItFits(Amount),
  receivedPrice: ifItFits(Amount),
  gridPrice: ifItFits(Amount),
});
export type Statement = z.infer<typeof Statement>;
const STATEMENT_FIELDS = Figures.keyof().options;

export const Member = z.object({
  role: z.string('must be text, such as "prosumer"').optional(),
  statement: Statement.optional(),
  /** Only the last twelve are read. */
  earlierStatements: ifItFits(z.array(Statement).transform((all) => all.slice(-12))),
});
export type Member = z.infer<typeof Member>;

const Attachment = z.union([
  z.string().transform((name) => ({ name })),
  z.object({ name: z.string().catch("") }),
]);

export const Message = z.object({
  /** Plain text or HTML. */
  text: z.string("must be the member's message, as text"),
  member: Member.optional(),
  /** What came with the message. The platform keeps the files themselves. */
  attachments: ifItFits(z.array(Attachment.catch({ name: "" }))),
});

/** Names the statement's fields that are missing. Unknown keys are ignored, so a misspelt key shows up only here. */
export function gapsIn({ member }: MessageData): string[] {
  const statement = member?.statement;
  const absent = statement ? STATEMENT_FIELDS.filter((field) => statement[field] === undefined) : [];
  return absent.length > 0 ? [`The statement has no ${absent.join(", ")}; other keys are not read.`] : [];
}

/** Bad member data must not keep back safety advice, which needs only the text. */
function sparingDanger(data: unknown): unknown {
  if (typeof data !== "object" || data === null || !("member" in data) || !("text" in data)) return data;
  const { text, member } = data;
  if (typeof text !== "string" || Message.shape.member.safeParse(member).success) return data;
  return findDanger(text) ? { text } : data;
}

export const MessageData = z.preprocess(
  (data) =>
    sparingDanger(
      isObject(data) && Array.isArray(data.attachments) ? { ...data, text: data.text ?? "" } : data,
    ),
  Message.refine(({ text, attachments }) => /\S/.test(text) || attachments?.length, {
    path: ["text"],
    message: "must not be empty",
  }),
);
export type MessageData = z.infer<typeof MessageData>;

const words = (mostChars: number): z.ZodString => z.string().trim().min(1).max(mostChars);

/** Bounded, because all of it is paid for in every prompt. */
export const Community = z.strictObject({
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

/** Unknown keys are allowed at the top level, where the other flows have their settings. */
export const MessageSettings = z.object({ community: Community.optional() });
