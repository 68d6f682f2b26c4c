import { z } from "zod";
import { describeIssues, ReplayFault } from "../errors.ts";
import { compiled } from "../json.ts";
import { isDuration, toMs } from "../time.ts";

// Types cannot rule out NaN, a negative count or a malformed amount, and each would end up in the ledger.
const minutes = z.number().min(0).max(1e6);
const tokens = z.int().min(0).max(1e8);
const decimal = z.string().regex(/^-?\d{1,15}(\.\d{1,12})?$/, 'expected a decimal such as "-12.50"');
const duration = z.custom(isDuration, 'expected a length of time such as "2m"');
const wait = z.custom(
  (text) => isDuration(text) && toMs(text) <= toMs("36500d"),
  'expected a length of time such as "14d"',
);
const maxWait = duration.optional();
const worth = z.object({
  minutes: minutes.optional(),
  money: z.union([decimal, z.number()]).optional(),
  probability: z.number().min(0).max(1).optional(),
});
const expect = z.object({ inputTokens: tokens.optional(), outputTokens: tokens.optional() });

const MAX_CHILDREN = 50_000;

const OPTIONS = {
  triage: z.object({ maxWait }),
  claude: z.object({
    model: z.string(),
    worth: worth.optional(),
    expect: expect.optional(),
    maxTokens: tokens.min(1).optional(),
    files: z
      .array(
        z.object(
          { id: z.string(), mediaType: z.string(), bytes: z.number() },
          { error: "expected one of event.files" },
        ),
      )
      .optional(),
    cache: z.literal([true, false, "5m", "1h"]).optional(),
    maxWait,
  }),
  classify: z.object({
    question: z.object({ type: z.literal("choice") }, { error: "expected a choice(…)" }),
    strong: z.string().optional(),
    agreement: z.number().min(0.5).max(0.999).optional(),
    worth: worth.optional(),
    maxWait,
  }),
  group: z.object({ model: z.string(), worth, expect: expect.required() }),
  human: z.object({
    title: z.string(),
    minutes,
    byHandMinutes: minutes.optional(),
    form: z.instanceof(z.ZodObject, { error: "expected a z.object" }).optional(),
    timeout: wait.optional(),
    approvers: z.int().min(1).max(10).optional(),
    role: z.string().min(1).max(100).optional(),
    proposal: z
      .object({ amount: decimal.optional(), currency: z.string().optional() })
      .refine(({ amount, currency }) => !amount === !currency, "expected amount and currency together")
      .optional(),
  }),
  run: z.object({
    timeout: duration.optional(),
    local: z.boolean().optional(),
    retry: z
      .object({ attempts: z.int().min(1).max(1000).optional(), backoff: duration.optional() })
      .optional(),
  }),
  sleep: z.object({
    until: z.union([wait, z.date().min(0).max(new Date("9999-01-01"))], {
      error: 'expected a Date, or a length of time such as "3d"',
    }),
  }),
  waitFor: z.object({ timeout: wait.optional(), signal: z.string().min(1).max(200).optional() }),
  each: z.object({
    flow: z.object({ type: z.string() }),
    items: z
      .array(z.unknown())
      .max(MAX_CHILDREN, `expected at most ${MAX_CHILDREN} items. Give each child a page of them`),
  }),
  reply: z.object({ text: z.string().min(1), savedMinutes: minutes.optional() }),
  alert: z.object({ code: z.string().min(1), message: z.string().min(1) }),
  note: z.object({ urgency: z.number().min(0).max(4).optional(), deadline: z.date().optional() }),
};

export function checkOptions(kind: keyof typeof OPTIONS, name: string, options: unknown): void {
  const { error } = compiled(OPTIONS[kind]).safeParse(options);
  if (error) throw new ReplayFault(`Step "${name}" has a wrong option: ${describeIssues(error.issues)}`);
}
