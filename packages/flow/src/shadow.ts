import { z } from "zod";
import type { Flow, FlowContext, FlowMode } from "./flow.ts";
import type { JournalEntry } from "./replay/journal.ts";
import { resultsOf } from "./replay/journal.ts";
import { checkOptions } from "./replay/step-options.ts";
import type { HumanOptions, HumanResult, ReplyOptions, Steps } from "./steps.ts";

export const SHADOW_DRAFT = "shadow/draft";
const READING_MINUTES = 1;

const WORDS = {
  en: {
    title: "Shadow mode: a reply that would have been sent",
    notSent: "Not sent, in shadow mode:",
    noNotice: "Shadow mode sends no automatic notice of your decision.",
  },
  ro: {
    title: "Mod de probă: un răspuns care ar fi fost trimis",
    notSent: "Netrimis, în modul de probă:",
    noNotice: "Modul de probă nu trimite nicio înștiințare automată despre decizia dumneavoastră.",
  },
};

/** What the journal keeps, as a note's `trace`, in place of a reply. */
const Holding = z.object({ heldReply: z.string() });
/** What the journal keeps of the held replies that were dropped because a person took the case over. */
const Withholding = z.object({ withheld: z.array(z.string()) });

type Held = ReplyOptions & { step: string };

/**
 * Lets a flow run in shadow mode, for the cases whose policy says so. A held reply does not stop the flow, so it
 * delays no alert and hides no question. What is still held when the flow ends becomes one draft.
 */
export function withShadowMode(flow: Flow): Flow {
  return {
    ...flow,
    async run(event, context: FlowContext & { mode?: FlowMode }) {
      if (context.mode !== "shadow") return flow.run(event, context);
      const shadow = new Shadow(context);
      await flow.run(event, { ...context, step: shadow.steps() });
      return shadow.release();
    },
  };
}

class Shadow {
  readonly #step: Steps;
  readonly #words: (typeof WORDS)["en"];
  readonly #held: Held[] = [];
  /** Whether a person was given the whole case, and not only a proposal to approve. */
  #handedOver = false;

  constructor({ step, language }: FlowContext) {
    this.#step = step;
    this.#words = WORDS[language];
  }

  steps(): Steps {
    return {
      ...this.#step,
      reply: (name, options) => this.#reply(name, options),
      human: <Values>(name: string, options: HumanOptions) => this.#human<Values>(name, options),
    };
  }

  async #reply(name: string, options: ReplyOptions): Promise<void> {
    if (options.safety || options.automatic === false) return this.#step.reply(name, options);
    checkOptions("reply", name, options);
    this.#held.push({ ...options, step: name });
    await this.#step.note(name, {
      why: `Shadow mode held this reply: ${options.text}`,
      trace: { heldReply: options.text },
    });
  }

  #human<Values>(name: string, options: HumanOptions): Promise<HumanResult<Values>> {
    this.#handedOver ||= !options.proposal;
    const lines = [
      options.brief,
      ...this.#held.map(({ text }) => `${this.#words.notSent} ${text}`),
      !options.proposal && this.#words.noNotice,
    ];
    const brief = lines.filter(Boolean).join("\n") || undefined;
    // The form is passed on as it is, so its values keep their type.
    return this.#step.human(name, { ...options, brief }) as Promise<HumanResult<Values>>;
  }

  async release(): Promise<void> {
    // A reply that saves no work is a notice, such as "a person will answer". Once that person has answered, it is
    // not sent.
    const notices = this.#held.filter(({ savedMinutes }) => this.#handedOver && !savedMinutes);
    const answers = this.#held.filter((reply) => !notices.includes(reply));
    if (notices.length > 0) {
      const withheld = notices.map(({ step }) => step);
      const why = `A person took the case over, so these notices were not sent: ${withheld.join(", ")}.`;
      await this.#step.note("shadow/withheld", { why, trace: { withheld } });
    }
    if (answers.length > 0) await this.#offer(answers);
  }

  async #offer(answers: Held[]): Promise<void> {
    const { approved, edited, text } = await this.#step.human(SHADOW_DRAFT, {
      title: this.#words.title,
      draft: answers.map(({ text }) => text).join("\n\n"),
      minutes: READING_MINUTES,
      // Without worthit there would be no drafts to read, so the reading always counts against the saving.
      byHandMinutes: 0,
    });
    if (text === null) return;
    const savedMinutes =
      approved && !edited ? answers.reduce((sum, reply) => sum + (reply.savedMinutes ?? 0), 0) : 0;
    await this.#step.reply("shadow/send", { text, automatic: false, savedMinutes });
  }
}

export interface HeldReply {
  /** The name that the flow gave its reply. */
  step: string;
  text: string;
  /** "approved" means sent unchanged. "withheld" is a notice that nobody was asked about. */
  fate: "held" | "withheld" | "approved" | "edited" | "rejected";
  by: string | null;
}

/** The replies that shadow mode held in one case, and what became of each. */
export function heldRepliesOf(steps: readonly Pick<JournalEntry, "name" | "kind" | "result">[]): HeldReply[] {
  const withheld = resultsOf(steps, "note").flatMap(
    ({ trace }) => Withholding.safeParse(trace).data?.withheld ?? [],
  );
  const drafts = steps.filter(({ name }) => name === SHADOW_DRAFT);
  const [decision] = resultsOf(drafts, "human");

  return steps.flatMap((step): HeldReply[] => {
    const { data } = Holding.safeParse(resultsOf([step], "note")[0]?.trace);
    if (!data) return [];
    const reply = { step: step.name, text: data.heldReply };
    if (withheld.includes(step.name)) return [{ ...reply, fate: "withheld", by: null }];
    if (!decision) return [{ ...reply, fate: "held", by: null }];
    const ifApproved = decision.edited ? "edited" : "approved";
    return [{ ...reply, fate: decision.approved ? ifApproved : "rejected", by: decision.by }];
  });
}
