import { type Gate, type Route, routeOf, SHADOW_DRAFT } from "@worthit/flow";
import { type RecordedStep, resultOf } from "../recorded.ts";

type Step = Pick<RecordedStep, "name" | "kind" | "result">;

/** The route that a case whose reply was held would have had outside shadow mode. Undefined for any other case. */
export function routeOutsideShadow(steps: Step[]): Route | undefined {
  const draft = steps.findIndex(({ name }) => name === SHADOW_DRAFT);
  return draft < 0 ? undefined : routeOf([...steps.slice(0, draft), { kind: "reply", result: {} }]);
}

/** Whether the person sent the held reply as it was. Undefined until they decide. */
export function sentUnchanged(steps: Step[]): boolean | undefined {
  const decision = resultOf(
    steps.find(({ name }) => name === SHADOW_DRAFT),
    "human",
  );
  return decision?.approved && !decision.edited;
}

/** Whether shadow mode held a reply that this gate let through, so that the decision on it is the gate's label. */
export const heldBy = (steps: Step[], { measure, route }: Pick<Gate, "measure" | "route">): boolean =>
  measure === "precision" && route !== undefined && routeOutsideShadow(steps) === route;
