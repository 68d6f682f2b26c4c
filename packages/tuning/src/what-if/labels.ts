import type { Gate } from "@worthit/engine";
import type { RecordedCase, Route } from "@worthit/store";
import { heldBy, sentUnchanged } from "../labels/shadow.ts";

interface Label extends Pick<Gate, "measure" | "route"> {
  shouldOpen: boolean;
}

/** A sampled label for each gate, or else the decision on a reply that the gate let through and shadow mode held. */
export function labelsOf({ label, sampled, steps }: RecordedCase, gates: readonly Gate[]): Label[] {
  return gates.flatMap((gate) => {
    const given = sampled ? label?.[gate.name] : undefined;
    const shouldOpen = given ?? (heldBy(steps, gate) ? sentUnchanged(steps) : undefined);
    return shouldOpen === undefined ? [] : { measure: gate.measure, route: gate.route, shouldOpen };
  });
}

export function speaksAgainst({ measure, route: opened, shouldOpen }: Label, route: Route | null): boolean {
  if (!route || !opened) return false;
  return measure === "precision" ? !shouldOpen && route === opened : shouldOpen && route !== opened;
}
