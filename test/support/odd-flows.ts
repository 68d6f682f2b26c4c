const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Flows that are bad neighbours, or that wait. They take worthit as an argument, so that a config file can pass the running one.
 * With `edited`, one of them has another question and one more step, as after a deploy.
 */
export function oddFlows({ choice, defineFlow, noul, z }, { edited = false } = {}) {
  const flow = (type, run) => defineFlow({ type, data: z.unknown(), run });
  const intents = ["statement_explanation", "correction", "equipment", "document", "other"];
  const questions = {
    intent: choice("What does the member want?", Object.fromEntries(intents.map((intent) => [intent, null]))),
  };
  const counted = (work) => async (context) => {
    const runs = ((await context.records.get(context.key)) ?? 0) + 1;
    await context.records.put(context.key, runs);
    await work(context);
    return runs;
  };
  return [
    flow("hang", async (_, { step }) => {
      const result = await step.try("wait", () => new Promise(() => {}), {
        timeout: "3s",
        retry: { attempts: 1 },
      });
      await step.note("result", { result });
    }),
    flow("stray", (_, { step }) =>
      step.run("notify", async () => {
        Promise.reject(new Error("The analytics call failed"));
        setTimeout(() => JSON.parse("{"), 10);
        await pause(100);
      }),
    ),
    flow("block", async ({ data }, { step }) => {
      const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, data.ms);
      await step.note("result", { result: { runs: await step.run("crunch", counted(block)) } });
    }),
    flow("crash", (_, { step }) =>
      step.run("boom", () => pause(300).then(() => process.kill(process.pid, "SIGKILL"))),
    ),
    flow("sudden", () => pause(300).then(() => process.kill(process.pid, "SIGKILL"))),
    flow("patient", ({ data }, { step }) =>
      step.run("wait", () => pause(data.ms), { retry: { attempts: 1 } }),
    ),
    flow("listen", (_, { step }) => step.waitFor("go", { timeout: "30d" })),
    flow("fan", ({ data }, { step }) => step.each("all", { type: "leaf" }, Array(data.children).fill(0))),
    flow("fast", ({ id }, { step }) =>
      step.triage("call", { state: id, questions: { odd: noul("Is it odd?") } }),
    ),
    {
      ...flow("expensive", ({ id }, { step }) =>
        step.ask("call", { model: "answer", prompt: id, worth: { minutes: 5 } }),
      ),
      queue: "expensive",
    },
    flow("leaf", async () => {}),
    // The benchmark's peers do the same: one held call, its booking and one reply.
    defineFlow({
      type: "same",
      data: z.object({ text: z.string() }),
      async run({ data }, { step }) {
        const triage = await step.triage("triage", { state: { message: { text: data.text } }, questions });
        if (triage.ok)
          await step.reply("reply", { text: `You asked about: ${triage.answers.intent.choice}.` });
      },
    }),
    flow("sort", async ({ id, data }, { step }) => {
      const question = choice(
        "What is it about?",
        Object.fromEntries(data.options.map((option) => [option, null])),
      );
      await step.note("sorted", {
        result: await step.classify("topic", {
          state: `Case ${id}`,
          question,
          strong: data.strong,
          agreement: data.agreement,
          worth: { minutes: 5 },
        }),
      });
    }),
    flow("chase", async ({ id }, { step }) => {
      const late = noul(edited ? "Is it overdue?" : "Is it late?");
      await step.triage("late", { state: id, questions: { late } });
      if (edited) await step.note("started", { urgency: 1 });
      await step.sleep("rest", "2s");
      const errands = await step.each("errands", { type: "errand" }, [1, 2, 3]);
      const paid = await step.waitFor("paid", { schema: z.string(), timeout: "1h" });
      await step.human("write-off", { title: "Write it off?", minutes: 1, timeout: "1h" });
      await step.note("result", { result: { errands: errands.map(({ result }) => result?.nth), paid } });
    }),
    defineFlow({
      type: "errand",
      data: z.number(),
      concurrency: { limit: 5 },
      async run({ id, data: nth }, { step }) {
        await step.claude("ask", { model: "answer", prompt: id, maxTokens: 200, worth: { minutes: 1 } });
        await step.note("result", { result: { nth } });
      },
    }),
    defineFlow({
      type: "scan",
      data: z.object({ model: z.string() }),
      files: true,
      async run({ id, data: { model }, files }, { step }) {
        const system = "Read the file, and apply the office's rules. ".repeat(60);
        await step.ask("read", {
          model,
          system,
          prompt: id,
          files,
          cache: true,
          maxTokens: 800,
          worth: { minutes: 1 },
        });
      },
    }),
    flow("huge", ({ data }, { step }) => step.run("measure", () => pause(20).then(() => data.text.length))),
  ];
}

/** The text of a config file with these settings, their built-in flows, and the odd ones. */
export const configWithOddFlows = (settings, options = {}) => `
  import * as worthit from "worthit";
  import { oddFlows } from ${JSON.stringify(new URL(import.meta.url).pathname)};
  const settings = ${JSON.stringify(settings)};
  export default { ...settings, flows: [...(settings.flows ?? ["message"]), ...oddFlows(worthit, ${JSON.stringify(options)})] };`;
