import { defineFlow, z } from "@worthit/sdk";

/** Asks Claude once, and notes what came of it. */
export const ask = defineFlow({
  type: "ask",
  queue: "expensive",
  data: z.object({
    model: z.string().default("answer"),
    minutes: z.number().default(6),
    maxTokens: z.number().default(1000),
    maxWait: z.string().optional(),
    urgency: z.number().default(0),
  }),
  urgency: ({ urgency }) => urgency,
  async run({ id, data: { model, minutes, maxTokens, maxWait } }, { step }) {
    const answer = await step.claude("answer", {
      model,
      prompt: `Case ${id}`,
      worth: { minutes },
      maxTokens,
      maxWait,
    });
    await step.note("result", {
      result: answer.ok ? { model: answer.model } : { reason: answer.reason, message: answer.message },
    });
    if (answer.ok) await step.reply("reply", { text: answer.text, savedMinutes: minutes });
  },
});

export const askEvent = (id, data = {}, rest = {}) => ({ id, type: "ask", data, ...rest });

export const askEvents = (count, data) =>
  Array.from({ length: count }, (_, index) => askEvent(`a-${index}`, data));

/** Which case a call of the `ask` flow is for. */
export const caseOf = ({ body }) => /Case ([\w-]+)/.exec(JSON.stringify(body))?.[1];

/** A promise that a test opens when it chooses, to hold a call or a step in mid-flight. */
export function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export const flowOf = (run, rest = {}) => defineFlow({ type: "own", data: z.unknown(), run, ...rest });

export const ownEvent = (id, data = {}, rest = {}) => ({ id, type: "own", data, ...rest });

export const ownEvents = (count, type = "own") =>
  Array.from({ length: count }, (_, index) => ({ id: `${type}-${index}`, type }));

export const signalEvent = (id, caseId, name, value) => ({
  id,
  type: "worthit.signal",
  data: { caseId, name, value },
});

export const question = (prompt, rest) => ({ model: "answer", prompt, worth: { minutes: 5 }, ...rest });
