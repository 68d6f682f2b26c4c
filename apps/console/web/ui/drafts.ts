// What an operator has typed and not sent. It survives a reload, is seen by their other tabs, and goes when they sign out.

import { useState } from "react";
import { useDesk } from "../context.ts";

const keyOf = (operator: string, about: string[]): string => JSON.stringify([operator, ...about]);

export const hasDraft = (operator: string, about: string[]): boolean =>
  localStorage.getItem(keyOf(operator, about)) !== null;

const draftKeys = (): string[] => Object.keys(localStorage).filter((key) => key.startsWith("["));

export function forgetDrafts(): void {
  for (const key of draftKeys()) localStorage.removeItem(key);
}

/** The texts that were written for a case's questions, other than those named, and never sent. */
export function unsentTexts(operator: string, id: string, except: (string | undefined)[]): string[] {
  return draftKeys().flatMap((key) => {
    const [owner, about, step] = JSON.parse(key);
    const isWanted =
      owner === operator && about === id && !except.includes(step) && !step.startsWith("cases/");
    return (isWanted && JSON.parse(localStorage.getItem(key) ?? "{}").text) || [];
  });
}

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
  const [edits, setEdits] = useState<Partial<Fields>>(() => JSON.parse(localStorage.getItem(key) ?? "{}"));
  function keep(all: Partial<Fields>): void {
    const changed = Object.entries(all).filter(([name, text]) => text !== proposed[name]);
    setEdits(all);
    if (changed.length > 0) localStorage.setItem(key, JSON.stringify(Object.fromEntries(changed)));
    else localStorage.removeItem(key);
  }
  return {
    fields: { ...proposed, ...edits },
    edit: (changes) => keep({ ...edits, ...changes }),
    discard: () => keep({}),
  };
}
