import type { Ask } from "@worthit/cases";
import { alertOf, askOf, shownOf } from "@worthit/cases";
import type { StepPosition, StepRunner, Triage } from "@worthit/flow";
import {
  describeLateSteps,
  endOfWait,
  failed,
  formSchemaOf,
  ReplayFault,
  Suspension,
  throughJson,
} from "@worthit/flow";
import type { ModelCall } from "@worthit/providers";
import { chatCall, costOn, mediaIn, modelOf, requireModel, triageCall } from "@worthit/providers";
import { placeOf } from "@worthit/telemetry";
import { classifyStep, sampleStep } from "./cascade-steps.ts";
import type { CaseRun, RunStop } from "./case-run.ts";
import { reportOnFlow } from "./isolation.ts";
import { PaidStep } from "./paid-step.ts";
import { runTaskStep } from "./task-step.ts";
import { eachStep, sleepStep, waitForStep } from "./waiting-steps.ts";

/** Steps that come after a flow's end usually come together, so their alert waits this long for the others. */
const LATE_STEPS_MS = 500;

/** Carries out a flow's steps for real. */
export function workerRunner(run: CaseRun): StepRunner<RunStop> {
  const { system } = run.worker;
  const { config } = system;
  const late: string[] = [];

  function done<Result extends object>(at: StepPosition, result: Result): Result {
    run.record(run.writeOf(at, { result }));
    return result;
  }

  return {
    found: (step, row) => run.found(step, row),

    tooLate(name) {
      system.log.error(
        { caseId: run.case.eventId, step: name },
        "A flow called a step after it had returned",
      );
      if (late.push(name) > 1) return;
      const report = (): void =>
        reportOnFlow(
          system,
          run.case,
          alertOf("late_steps", `The ${run.case.type} flow ${describeLateSteps(late)}`),
        );
      setTimeout(report, LATE_STEPS_MS).unref();
    },

    escaped(error) {
      const { eventId, type } = run.case;
      const at = placeOf(error);
      system.onFlowError?.(error, run.case);
      system.log.error(
        { caseId: eventId, type, at },
        "Nothing caught an error of a flow's. Its case goes on",
      );
      const message = `An error got past the ${type} flow, from a timer or a promise that nobody awaited${at ? `, at ${at}` : ""}.`;
      reportOnFlow(system, run.case, alertOf("stray_error", message));
    },

    triage(at, { state, questions, maxWait }) {
      const { triage, triageFallback } = config.models;
      const callTo = (model: string): ModelCall<Triage> => triageCall(config, { model, state, questions });
      const standIns = triageFallback && triageFallback !== triage ? [callTo(triageFallback)] : [];
      return new PaidStep(run, at, maxWait).pay({
        request: { state, questions },
        home: "fast",
        // No subject's budget applies, since a subject who has used theirs up may still report a danger.
        subjectId: null,
        weighed: null,
        batchCall: null,
        calls: [callTo(triage), ...standIns],
      });
    },

    async claude(at, { model: name, request: unaddressed, worth, expect: stated, maxWait }) {
      const step = new PaidStep(run, at, maxWait);
      const model = modelOf(config, name);
      if (!model)
        return step.end(failed("refused", "The model refused, and models.fallback names no other."));
      const asked = await step.underAppliedModel({ ...unaddressed, model });
      const expect = { ...stated, ...(await step.learnedTokens(asked.model)) };
      const unchecked = chatCall(config, asked, expect, run.readFile);
      if (name === "fallback" && run.worker.queue !== "fast" && !run.worker.clients.has(unchecked.provider))
        return step.end(
          failed("refused", `The model refused, and ${model} needs ${unchecked.provider.keyVariable}.`),
        );
      const objection = unchecked.objection();
      if (objection) return step.end(failed("rejected", objection));

      const inspected = mediaIn(asked).length > 0 ? await step.inspect(unchecked) : undefined;
      if (inspected && !("countedTokens" in inspected)) return inspected;
      const request = { ...asked, countedTokens: inspected?.countedTokens };
      const call = chatCall(config, request, expect, run.readFile);
      return step.pay({
        request: asked,
        home: "expensive",
        subjectId: run.case.subjectId,
        weighed: worth && { worth, expected: call.quote().expected },
        batchCall: worth && { request, worth, expect },
        calls: [call],
      });
    },

    async group(at, { model: name, worth, expect }) {
      const model = modelOf(config, name);
      if (!model) throw new ReplayFault(`Step "${at.step.name}" uses models.${name}, which is empty.`);
      const step = new PaidStep(run, at);
      const weighed = { worth, expected: costOn(requireModel(config, model), expect) };
      return (await step.weigh({ weighed, batchCall: null })) ?? step.end({ ok: true });
    },

    async human(at, { form, ...options }) {
      const step = at.step.name;
      // The options go through JSON first, so that `shown` is the same as when it is worked out from the journal.
      const ask: Ask = at.row ? askOf(at.row) : throughJson({ ...options, form: form && formSchemaOf(form) });
      const write = run.writeOf(at, { detail: ask });
      run.record(write);
      run.case.route = "human";
      const {
        title,
        proposal,
        shown,
        form: fields,
        approvers,
        role,
        timeout,
      } = shownOf(ask, run.case.joined);
      const dueAt = timeout && endOfWait(timeout, write.startedAt);
      const { urgency } = run.case;
      run.announce("case.waiting", {
        step,
        title,
        proposal,
        shown,
        urgency,
        form: fields,
        approvers,
        role,
        timesOutAt: dueAt,
      });
      return new Suspension({ move: { to: "person", step, dueAt } });
    },

    classify: (at, cascade) => classifyStep(run, at, cascade),
    sample: (...given) => sampleStep(run, ...given),
    sleep: async (at, until) => sleepStep(run, at, until),
    waitFor: (at, options) => waitForStep(run, at, options),
    each: (at, each) => eachStep(run, at, each),
    run: (at, step) => runTaskStep(run, at, step),

    async reply(at, options) {
      const { text, automatic = true, review = false, savedMinutes } = options;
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
      return done(at, throughJson(note));
    },
  };
}
