import { useEffect, useEffectEvent, useState } from "react";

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

const kept = new Map<string, string>();

/** Text that the operator types, which is still there after a look at another item or page. */
export function useKeptText(key: string, initial: string): [string, (text: string) => void] {
  const [text, setText] = useState(kept.get(key) ?? initial);
  return [
    text,
    (typed) => {
      kept.set(key, typed);
      setText(typed);
    },
  ];
}

/** Single keys act only outside a text field, and a held key acts once, so that none decides a run of items. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { target, key, ctrlKey, metaKey, altKey, repeat } = event;
    const field =
      target instanceof HTMLElement && target.matches("textarea, select, input:not([type=checkbox])")
        ? target
        : undefined;
    const name = ctrlKey || metaKey ? `ctrl+${key}` : field ? "" : key;
    if (key === "Escape") field?.blur();
    if (altKey || repeat || !actions[name]) return;
    event.preventDefault();
    actions[name]();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
