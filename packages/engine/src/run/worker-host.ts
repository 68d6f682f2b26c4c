import { failed } from "../attempts.ts";
import { expectedCostOf, modelOf } from "../quotes.ts";
import { type Host, Suspension } from "../replay/host.ts";
import { fingerprintOf, type Meeting, ReplayFault } from "../replay/journal.ts";
import { claudeStep, triageStep } from "./paid-steps.ts";
import { pay } from "./pay.ts";
import { FENCED, type Run, type Stop } from "./run.ts";
import { runContextOf } from "./run-context.ts";
import { Visit } from "./visit.ts";
import { weigh } from "./weigh.ts";

/** Through JSON now, so that this run goes on with the very value that later ones will replay. */
const asStored = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

/** Carries out a flow's steps for real. */
export function workerHost(run: Run): Host<Stop> {
  const { config } = run.station.system;

  function done<Result extends object>(at: Meeting, result: Result, startedAt?: Date): Result {
    run.record(run.writeOf(at, { result }, startedAt));
    return result;
  }

  return {
    replayed: (at) => run.replayed(at),

    triage: (at, options) => pay(new Visit(run, at, options.maxWait), triageStep(run, options)),

    async claude(at, call) {
      const visit = new Visit(run, at, call.maxWait);
      const model = modelOf(config, call.model);
      if (!model)
        return visit.end(failed("refused", "The model refused, and models.fallback names no other."));
      return pay(visit, claudeStep(run, call, model));
    },

    async group(at, { model: name, worth, expect }) {
      const model = modelOf(config, name);
      if (!model) throw new ReplayFault(`Step "${at.step.name}" uses models.${name}, which is empty.`);
      const visit = new Visit(run, at);
      const weighed = { worth, expected: expectedCostOf(config, model, expect) };
      return visit.outOfTime() ?? weigh(visit, { weighed, call: null }) ?? visit.end({ ok: true });
    },

    async human(at, options) {
      const step = at.step.name;
      run.record(run.writeOf(at, { detail: options }));
      run.case.route = "human";
      const { title, proposal } = options;
      run.announce("case.waiting", {
        step,
        title,
        proposal,
        shown: fingerprintOf(options),
        urgency: run.case.urgency,
      });
      return new Suspension({ move: { to: "person", step } });
    },

    async run(at, task) {
      if (!(await run.flush())) return FENCED;
      const context = runContextOf(run, at.step.name);
      return done(at, asStored({ value: await task(context) }), context.now);
    },

    async reply(at, options) {
      const { text, automatic = true, review = false, savedMinutes } = options;
      run.case.reply = text;
      run.case.review ||= review;
      run.announce("case.replied", { text, automatic });
      if (savedMinutes) run.book({ step: at.step.name, savedMinutes });
      return done(at, { ...options });
    },

    async alert(at, { code, message }) {
      run.announce("alert.raised", { code, message });
      return done(at, { code, message });
    },

    async note(at, note) {
      run.case.urgency = note.urgency ?? run.case.urgency;
      if (note.deadline) run.case.deadlineAt = new Date(note.deadline);
      return done(at, asStored(note));
    },
  };
}
