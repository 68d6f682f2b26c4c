import { useEffect, useEffectEvent, useRef } from "react";

/** A letter that comes this soon after another was meant for a text, wherever the cursor is. */
const TYPING_MS = 1200;
/** A key that decides waits this long, in case it is the first letter of a word. */
const DELIBERATION_MS = 400;

let typedAt = Number.NEGATIVE_INFINITY;
const handled = new WeakSet<Event>();

const isLetter = ({ key, ctrlKey, metaKey }: KeyboardEvent): boolean =>
  (key.length === 1 || key === "Backspace") && !ctrlKey && !metaKey;

/** For the window, so that it hears each key after the shortcuts have. */
export function noteTyping(event: KeyboardEvent): void {
  if (event.key === "Escape") typedAt = Number.NEGATIVE_INFINITY;
  else if (isLetter(event) && !handled.has(event)) typedAt = performance.now();
}

/**
 * Single keys act only outside a text field and after a pause in typing, and a held key acts once. Those that are
 * `deciding` act only if no other key follows at once.
 */
export function useKeys(actions: Record<string, (() => void) | undefined>, deciding: string[] = []): void {
  const pending = useRef<{ timer?: number }>({}).current;
  const act = useEffectEvent((name: string) => {
    pending.timer = undefined;
    actions[name]?.();
  });
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { target, key, ctrlKey, metaKey, altKey, repeat } = event;
    const field =
      target instanceof HTMLElement && target.matches("textarea, select, input:not([type=checkbox])")
        ? target
        : undefined;
    if (pending.timer !== undefined && !repeat) {
      clearTimeout(pending.timer);
      pending.timer = undefined;
      typedAt = performance.now();
    }
    if (key === "Escape") field?.blur();
    const isTyping = field !== undefined || (isLetter(event) && performance.now() - typedAt < TYPING_MS);
    const name = ctrlKey || metaKey ? `ctrl+${key}` : isTyping ? "" : key;
    if (altKey || repeat || !actions[name]) return;
    event.preventDefault();
    handled.add(event);
    if (deciding.includes(name)) pending.timer = window.setTimeout(() => act(name), DELIBERATION_MS);
    else act(name);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    // Those that decide listen first, so that they can tell the others that a word is being typed.
    const capture = deciding.length > 0;
    document.addEventListener("keydown", listener, { capture });
    return () => {
      document.removeEventListener("keydown", listener, { capture });
      clearTimeout(pending.timer);
    };
  }, [pending, deciding.length]);
}

/** The second click of a double click acts on nothing, whatever has come to stand under the pointer. */
export function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button"))) return;
  event.preventDefault();
  event.stopPropagation();
}
