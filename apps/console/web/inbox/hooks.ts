import { useEffect, useState } from "react";
import { post } from "../api.ts";
import { useDesk } from "../context.ts";

const TICK_MS = 1000;
/** After this long with no key, pointer or scroll, the operator is taken to have walked away. */
const IDLE_MS = 120_000;
const SIGNS_OF_LIFE = ["keydown", "pointerdown", "pointermove", "wheel"];

const spentMs = new Map<string, number>();
let lastSignAt = performance.now();
for (const sign of SIGNS_OF_LIFE) {
  addEventListener(sign, () => (lastSignAt = performance.now()), { passive: true, capture: true });
}

/** Gives the minutes that something has been open, over all visits, with the page visible and someone at it. */
export function useMinutesOn(key: string): () => number {
  useEffect(() => {
    const timer = setInterval(() => {
      if (!document.hidden && performance.now() - lastSignAt < IDLE_MS)
        spentMs.set(key, (spentMs.get(key) ?? 0) + TICK_MS);
    }, TICK_MS);
    return () => clearInterval(timer);
  }, [key]);
  // The current tick counts too, so that no decision is booked as taking zero minutes.
  return () => Number((((spentMs.get(key) ?? 0) + TICK_MS) / 60_000).toFixed(2));
}

const SETTLING_MS = 500;

/** False for a moment after an item opens, so that a double click or tap does not decide the next one too. */
export function useSettled(): boolean {
  const [settled, setSettled] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLING_MS);
    return () => clearTimeout(timer);
  }, []);
  return settled;
}

const PRESENCE_MS = 4000;

/** Lets colleagues see that this item is open here. */
export function usePresence(id: string | null): void {
  const { may } = useDesk();
  useEffect(() => {
    if (!may.approve || id === null) return undefined;
    // Nothing depends on it, and the next one follows in a moment, so a failure is not shown.
    const say = (): unknown =>
      document.hidden ||
      post("inbox/presence", { id }).then(
        (answer) => answer.text(),
        () => {},
      );
    say();
    const timer = setInterval(say, PRESENCE_MS);
    return () => clearInterval(timer);
  }, [id, may.approve]);
}
