import fc from "fast-check";
import { expect, test } from "vitest";
import { ReplayFault, replayFlow, Suspension } from "../src/index.ts";

const EFFECTS = ["run", "reply", "alert", "human", "waitFor", "each"];
const KINDS = [...EFFECTS, "claude", "triage", "note", "sleep"];
const isEffect = ({ kind }) => EFFECTS.includes(kind);

/** A step's `id` says which piece of work it is, whatever it is called. */
const programs = fc
  .array(fc.constantFrom(...KINDS), { minLength: 1, maxLength: 8 })
  .map((kinds) => kinds.map((kind, id) => ({ id, kind, name: `s${id}`, asks: "old" })));

const edits = fc.array(
  fc.record({
    edit: fc.constantFrom("ask", "add", "drop", "move", "rename"),
    at: fc.nat(20),
    to: fc.nat(20),
    kind: fc.constantFrom(...KINDS),
  }),
  { minLength: 1, maxLength: 4 },
);

function edited(program, all) {
  const steps = program.map((step) => ({ ...step }));
  for (const [nth, { edit, at, to, kind }] of all.entries()) {
    const place = at % Math.max(steps.length, 1);
    if (edit === "add") steps.splice(place, 0, { id: 100 + nth, kind, name: `new${nth}`, asks: "old" });
    else if (!steps[place]) continue;
    else if (edit === "ask") steps[place].asks = "new";
    else if (edit === "rename") steps[place].name = `renamed${nth}`;
    else if (edit === "drop") steps.splice(place, 1);
    else steps.splice(to % steps.length, 0, ...steps.splice(place, 1));
  }
  return steps;
}

function changesBetween(before, after) {
  const now = (step) => after.find(({ id }) => id === step.id);
  return {
    added: after.filter(({ id }) => id >= 100).map(({ name }) => name),
    removed: before.filter((step) => !now(step)).map(({ name }) => name),
    renamed: Object.fromEntries(
      before.flatMap((step) =>
        now(step) && now(step).name !== step.name ? [[step.name, now(step).name]] : [],
      ),
    ),
  };
}

/** One case, whose runs share a journal. `done` lists the work that was carried out, and `released` what a flow was told is approved. */
function openCase(approves) {
  const [journal, done, released, shown] = [[], [], [], new Map()];
  async function run(program, changes, room = Number.POSITIVE_INFINITY) {
    let current = null;
    const carryOut = (resultOf) => async (at, options) => {
      if (room-- <= 0) return new Suspension("cut");
      done.push(current);
      journal.push({ ...at.step, result: resultOf(options) });
      return journal.at(-1).result;
    };
    const runner = {
      ...Object.fromEntries(
        KINDS.map((kind) => [kind, carryOut(() => ({ ok: true, answers: {}, children: [], text: "" }))]),
      ),
      human: carryOut(({ proposal }) => shown.set(current.id, proposal) && { approved: approves, proposal }),
    };
    async function flow(_, { step }) {
      for (current of program) {
        const { id, name, kind, asks } = current;
        const options = {
          run: [() => 1],
          reply: [{ text: asks }],
          alert: [{ code: "c", message: asks }],
          human: [{ title: "t", minutes: 1, proposal: { asks } }],
          waitFor: [],
          each: [{ type: "child" }, [asks]],
          claude: [{ model: "answer", prompt: asks, worth: { minutes: 1 } }],
          triage: [{ state: asks, questions: {} }],
          note: [{ why: asks }],
          sleep: ["1d"],
        };
        const result = await step[kind](name, ...options[kind]);
        if (result?.approved) released.push([{ asks }, shown.get(id)]);
      }
    }
    return replayFlow(
      { run: flow, changes },
      { event: {}, context: {}, journal: structuredClone(journal), runner },
    );
  }
  return { run, done, released };
}

test("any edit to any flow repeats nothing, releases only what was shown, and strands nothing that was explained", async () => {
  const seen = { finished: 0, faults: 0 };
  const holds = fc.asyncProperty(
    programs,
    edits,
    fc.nat(8),
    fc.boolean(),
    fc.boolean(),
    async (before, all, room, explained, approves) => {
      const after = edited(before, all);
      const one = openCase(approves);
      await one.run(before, undefined, room);
      const begun = [...one.done];
      const ending = await one.run(after, explained ? changesBetween(before, after) : undefined);
      seen[ending.kind === "finished" ? "finished" : "faults"] += 1;
      if (ending.kind !== "finished") expect(ending.error).toBeInstanceOf(ReplayFault);

      // A paid step that is renamed with no word of it is a new step. An effect never is.
      const counted = one.done.filter(
        (step) => explained || isEffect(step) || !step.name.startsWith("renamed"),
      );
      expect(counted.map(({ id }) => id)).toEqual([...new Set(counted.map(({ id }) => id))]);
      for (const [acted, saw] of one.released) expect(acted).toEqual(saw);

      const now = (step) => after.find(({ id }) => id === step.id);
      const dropsRejection = !approves && begun.some((step) => step.kind === "human" && !now(step));
      const changesWhatWasSeen = begun.some(
        (step) => ["human", "each"].includes(step.kind) && now(step)?.asks === "new",
      );
      const effectsOf = (steps) => steps.filter(isEffect).map(({ id }) => id);
      const keptOrder = effectsOf(after)
        .filter((id) => id < 100)
        .every((id, index, ids) => index === 0 || ids[index - 1] < id);
      const sameEffects = JSON.stringify(before.filter(isEffect)) === JSON.stringify(after.filter(isEffect));
      if (dropsRejection || changesWhatWasSeen) expect(ending.kind).toBe("threw");
      else if (sameEffects || (explained && keptOrder)) expect(ending.error).toBeUndefined();
    },
  );
  await fc.assert(holds, { seed: 13, numRuns: 2000 });
  expect(Math.min(seen.finished, seen.faults)).toBeGreaterThan(100);
});
