// What an operator has typed and not sent. It survives a reload, and ends with the tab or the sign-in.

import { useState } from "react";
import { useDesk } from "../context.ts";

const keyOf = (operator: string, about: string[]): string => JSON.stringify([operator, ...about]);

export const hasDraft = (operator: string, about: string[]): boolean =>
  sessionStorage.getItem(keyOf(operator, about)) !== null;

interface Draft<Fields> {
  fields: Fields;
  edit(changes: Partial<Fields>): void;
  discard(): void;
}

/** Only what differs from `proposed` is kept, so a field that nobody has touched follows what is proposed. */
export function useDraft<Fields extends Record<string, string>>(
  about: string[],
  proposed: Fields,
): Draft<Fields> {
  const key = keyOf(useDesk().session.name, about);
  const [edits, setEdits] = useState<Partial<Fields>>(() => JSON.parse(sessionStorage.getItem(key) ?? "{}"));
  function keep(all: Partial<Fields>): void {
    const changed = Object.entries(all).filter(([name, text]) => text !== proposed[name]);
    setEdits(all);
    if (changed.length > 0) sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(changed)));
    else sessionStorage.removeItem(key);
  }
  return {
    fields: { ...proposed, ...edits },
    edit: (changes) => keep({ ...edits, ...changes }),
    discard: () => keep({}),
  };
}
