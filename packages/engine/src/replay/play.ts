import type { StepRow } from "@worthit/store";
import type { Flow, FlowContext, FlowEvent } from "../flow.ts";
import { Cursor, type Ending } from "./cursor.ts";
import { stepsOf } from "./flow-steps.ts";
import type { Host } from "./host.ts";
import { Journal } from "./journal.ts";

export interface Play<Why> {
  event: FlowEvent<unknown>;
  context: Omit<FlowContext, "step">;
  journal: StepRow[];
  host: Host<Why>;
}

/** Runs a flow from the top until it finishes, throws, or reaches a step that its host cannot take now. */
export function play<Why>(flow: Flow, { event, context, journal, host }: Play<Why>): Promise<Ending<Why>> {
  const cursor = new Cursor(new Journal(journal), host);
  const run = async (): Promise<unknown> => flow.run(event, { step: stepsOf(cursor, host), ...context });
  run().then(
    () => cursor.finish(),
    (error) => cursor.fail(error),
  );
  return cursor.ending;
}
