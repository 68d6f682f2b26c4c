import fc from "fast-check";
import { expect, test } from "vitest";
import { ReplayFault } from "../src/errors.ts";
import { replayFlow } from "../src/replay/replay.ts";
import { Suspension } from "../src/replay/runner.ts";

const worth = { minutes: 1 };
const KINDS = ["run", "all", "triage", "claude", "refused", "human", "reply", "alert", "note"];

const { steps: programs } = fc.letrec((tie) => ({
  steps: fc.array(tie("step"), { minLength: 1, maxLength: 6 }),
  step: fc.oneof(
    { maxDepth: 2 },
    {
      weight: 3,
      arbitrary: fc.record({ kind: fc.constantFrom(...KINDS), value: fc.jsonValue({ maxDepth: 2 }) }),
    },
    { weight: 1, arbitrary: fc.record({ kind: fc.constantFrom("group", "if", "try"), body: tie("steps") }) },
  ),
}));

/** Each step's question holds all that came before it, so a value that replays wrongly shows at the next step. */
function flowOf(program, seen) {
  async function take(step, steps, prefix) {
    for (const [index, { kind, value, body }] of steps.entries()) {
      const [name, text] = [`${prefix}${index}`, JSON.stringify(seen)];
      const inner = () => take(step, body, `${name}.`);
      const ways = {
        run: () => step.run(name, () => value),
        all: () => step.all(name, { a: () => value, b: async () => text.length }),
        triage: () =>
          step.triage(name, { state: text, questions: { q: { type: "noul", instructions: "So?" } } }),
        claude: () => step.claude(name, { model: "answer", prompt: text, worth }),
        refused: () => step.claude(name, { model: "analysis", prompt: text, worth }),
        human: () => step.human(name, { title: "Well?", minutes: 1, proposal: { text } }),
        reply: () => step.reply(name, { text }),
        alert: () => step.alert(name, { code: "look", message: text }),
        note: () => step.note(name, { why: text }),
        group: () =>
          step.group(name, { model: "answer", worth, expect: { inputTokens: 1, outputTokens: 1 } }, inner),
        if: () => (text.length % 2 ? inner() : undefined),
        try: () => inner().catch(() => "caught"),
      };
      seen.push(await ways[kind]());
    }
  }
  return { replay: "strict", run: (_, { step }) => take(step, program, "s") };
}

/** One case. A run is cut, by a suspension or by a crash, when it has carried out `room` new steps. */
function openCase() {
  const [journal, effects] = [[], []];
  async function run(program, { room = Number.POSITIVE_INFINITY, crash = false } = {}) {
    const most = effects.length + room;
    const carryOut = (resultOf) => async (at, options) => {
      if (effects.length >= most && crash) throw new Error("crash");
      if (effects.length >= most) return new Suspension("cut");
      const count = effects.push(at.step.name);
      const row = JSON.stringify({ ...at.step, result: await resultOf(options, count) });
      journal.push(JSON.parse(row));
      return JSON.parse(row).result;
    };
    const refusal = { ok: false, reason: "refused", message: "No.", mayFallBack: true };
    const inPlace = carryOut((options) => options);
    const runner = {
      run: carryOut(async ({ task }) => ({ value: await task() })),
      triage: carryOut((_, count) => ({ ok: true, answers: { q: { noul: 1 / count } } })),
      claude: carryOut(({ model }, count) =>
        model === "analysis" ? refusal : { ok: true, text: `${count}` },
      ),
      human: carryOut((_, count) => ({ approved: count % 2 === 0 })),
      group: carryOut((_, count) => (count % 5 ? { ok: true } : { ok: false, reason: "not_worth_it" })),
      reply: inPlace,
      alert: inPlace,
      note: inPlace,
    };
    const seen = [];
    const ending = await replayFlow(flowOf(program, seen), {
      event: {},
      context: {},
      journal: structuredClone(journal),
      runner,
    });
    return { ...ending, seen };
  }
  return { run, effects };
}

const cuts = fc.array(fc.record({ room: fc.nat(4), crash: fc.boolean() }), { minLength: 1, maxLength: 6 });

test("any flow, cut anywhere and replayed from its journal, does the same and repeats nothing", async () => {
  const same = fc.asyncProperty(programs, cuts, async (program, all) => {
    const [whole, broken] = [openCase(), openCase()];
    const expected = await whole.run(program);
    expect(expected.error).toBeUndefined();

    for (const cut of all) {
      const { seen, error } = await broken.run(program, cut);
      expect(error?.message ?? "crash").toBe("crash");
      expect(seen).toEqual(expected.seen.slice(0, seen.length));
    }
    expect(await broken.run(program)).toEqual(expected);
    expect(broken.effects).toEqual(whole.effects);
    expect(new Set(broken.effects).size).toBe(broken.effects.length);
  });
  await fc.assert(same, { seed: 10 });
});

test("any strict flow that has lost a finished step, or changed its kind, is a fault before anything new runs", async () => {
  const changes = fc.constantFrom([], [{ kind: "note" }, { kind: "run" }]);
  const faults = fc.asyncProperty(programs, changes, async (program, ending) => {
    const one = openCase();
    await one.run([...program, { kind: "reply" }]);
    const before = [...one.effects];
    expect((await one.run([...program, ...ending])).error).toBeInstanceOf(ReplayFault);
    expect(one.effects).toEqual(before);
  });
  await fc.assert(faults, { seed: 11, numRuns: 50 });
});
